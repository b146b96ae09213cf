"""PSCF's field files."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import kmatter

HEADER = """format 1 0
dim 1
crystal_system lamellar
N_cell_param 1
cell_param 1.5
group_name P_-1
N_monomer 2
"""
BASIS = HEADER + "N_basis 2\n0.5 0.5 0 1\n0.25 -0.25 3 2\n"


def written(text: str) -> Path:
    Path("field").write_bytes(text.encode())
    return Path("field")


@pytest.mark.parametrize("text", [BASIS, "\ufeff" + BASIS.replace("\n", "\r\n").strip()])
@pytest.mark.parametrize("mesh", [None, 10])
def test_a_basis_file_is_a_sum_of_normalised_cosines(text: str, mesh: int | None) -> None:
    field = kmatter.read_field(written(text), mesh)
    wave = 0.25 * np.sqrt(2) * np.cos(6 * np.pi * np.arange(mesh or 32) / (mesh or 32))
    assert field.values == approx(np.array([0.5 + wave, 0.5 - wave]))
    assert (field.cell, field.group) == (kmatter.Cell("lamellar", 1.5), "P_-1")


def test_grids_are_told_apart_by_their_rows() -> None:
    grid = kmatter.read_field(written(HEADER + "mesh 2\n0 1\n1 0\n"))
    assert grid.values.tolist() == [[0, 1], [1, 0]]
    waves = kmatter.read_field(written(HEADER + "mesh 2\n0  3 0  1 0\n1  2 0  0 0\n"))
    assert waves.values == approx(np.array([[5, 1], [1, 1]]))


def test_the_first_axis_is_the_fastest_in_a_file() -> None:
    values = np.arange(6.0).reshape(1, 2, 3)
    kmatter.Field(values, kmatter.Cell("oblique", 1, 2, 1)).write("field")
    assert list(map(float, Path("field").read_text().split()[-6:])) == [0, 3, 1, 4, 2, 5]
    vectors = kmatter.read_field("field").cell.vectors
    assert vectors == approx(np.array([[1, 0], [2 * np.cos(1), 2 * np.sin(1)]]))


@pytest.mark.parametrize(
    ("cell", "group", "mesh"),
    [
        (kmatter.Cell("lamellar", 1), "P_1", (7,)),
        (kmatter.Cell("hexagonal", 1), "p_6_m_m", (12, 12)),
        (kmatter.Cell("cubic", 1), "I_a_-3_d", (20, 20, 20)),
        (kmatter.Cell("hexagonal", 1, 1.6), "P_63%m_m_c", (6, 6, 10)),
        (kmatter.Cell("orthorhombic", 1, 2, 3), "P_21_21_21", (4, 6, 8)),
        (kmatter.Cell("rectangular", 1, 2), "p_1", (5, 8)),
    ],
)
def test_each_format_returns_the_field_on_its_own_mesh(cell, group: str, mesh) -> None:
    kmatter.Field(np.random.default_rng(1).random((2, *mesh)), cell, group).write("w.bf")
    symmetric = kmatter.read_field("w.bf")
    assert symmetric.mesh == mesh
    for name in ("w.bf", "w.rf", "w.kf"):
        symmetric.write(name)
        assert np.abs(kmatter.read_field(name).values - symmetric.values).max() < 1e-9
    symmetric.write("w.vtk")
    assert Path("w.vtk").read_bytes().startswith(b"# vtk")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BASIS.replace("group_name P_-1\n", ""), "field:6: a basis file needs a group"),
        (BASIS.replace("3 2", "300000000 2"), "need a mesh of"),
        (BASIS.replace("-0.25", "x"), "field:10"),
        (HEADER + "mesh 2\n0 1\n1 0\n1 1\n", "field:11: the file goes on"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text: str, words: str) -> None:
    with pytest.raises(kmatter.InputError, match=words):
        kmatter.read_field(written(text))


def test_lines_that_are_left_out_give_a_warning() -> None:
    with pytest.warns(kmatter.InputWarning, match="field:11: the lines from here") as caught:
        kmatter.read_field(written(BASIS + "0.1 0.1 4 2\n"))
    assert caught[0].filename == __file__


def test_a_refused_write_keeps_the_old_file() -> None:
    field = kmatter.read_field(written(BASIS))
    field.values[0, 1] = np.nan
    with pytest.raises(kmatter.InputError, match="finite"):
        field.write("field")
    assert Path("field").read_text() == BASIS
    with pytest.raises(kmatter.InputError, match="needs a group"):
        kmatter.Field([[1, 2]], field.cell).write("w.bf")
