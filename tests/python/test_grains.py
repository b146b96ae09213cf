"""Texture and deformation from arrays, against closed forms."""

import dataclasses

import numpy as np
import pytest
from pytest import approx

import kmatter
from kmatter import Load, Material, Orientations


def test_a_single_crystal_is_all_of_its_component(device) -> None:
    goss = Orientations([[0, 45, 0]], "fcc", degrees=True)
    given = {"degree": 16, "half_width": 20, "skips_figures": True, "device": device}
    odf = kmatter.analyse_texture(goss, components=["goss"], **given).odf()
    along_z, along_x = odf.pole_figure("110", [[0, 0, 1], [1, 0, 0]])
    assert along_z > 1 > along_x
    assert odf.inverse_pole_figure([0, 0, 1], odf.crystal.vector("011")) == approx(along_z)
    plan = kmatter.operators.Harmonics(16)
    assert plan.get(odf.coefficients(), 0, 0, 0) == approx(1)
    assert odf.density(goss.angles) > 1
    assert odf.sample(50).weights.sum() == approx(1)


def test_two_phases_with_weights(device) -> None:
    cubic = Orientations(np.zeros((3, 3)), "m-3m", name="iron")
    upright_and_lying = [[0, 0, 0], [0, 90, 0]]
    hexagonal = Orientations(upright_and_lying, "6/mmm", weights=[3, 1], degrees=True)
    given = {"degree": 4, "half_width": 0, "skips_figures": True, "device": device}
    first, second = kmatter.analyse_texture([cubic, hexagonal], **given).phases
    assert (first["name"], first["count"], second["count"]) == ("iron", 3, 2)
    assert second["kearns_xyz"] == approx([0, 0.25, 0.75], abs=1e-5)


def test_a_file_gives_what_its_arrays_do(device) -> None:
    random = np.random.default_rng(1)
    grains = Orientations(random.uniform(0, 3, (20, 3)), "cubic", weights=random.random(20))
    grains.write_tex("grains.tex")
    (read,) = kmatter.read_orientations("grains.tex", laue="m-3m")
    assert read.angles == approx(grains.angles, abs=1e-7)
    assert read.crystal == kmatter.Crystal("m-3m")
    given = {"degree": 6, "half_width": 0, "skips_figures": True, "device": device}
    streamed = kmatter.analyse_texture("grains.tex", reading={"laue": "m-3m"}, **given)
    direct = kmatter.analyse_texture(grains, **given)
    assert streamed.phases[0]["power"] == approx(direct.phases[0]["power"], abs=1e-5)


def test_a_crystal_pulled_along_a_cube_axis_slips_on_eight_systems(device) -> None:
    """Each has the Schmid factor 1 / sqrt 6 and an eighth of the slip, and the lattice stays."""
    family = kmatter.SlipFamily((1, 1, 1), (1, -1, 0), resistance=10)
    law = Material("m-3m", [family], rate_sensitivity=0.1, reference_rate=1)
    cube = Orientations([[0, 0, 0]], "m-3m", positions=[[1, 2]])
    result = kmatter.deform(cube, law, Load.named("tension", 0.01, steps=2), device=device)
    assert result.time == approx([0, 0.005, 0.01])
    assert 1.5 * result.stress[-1, 2] == approx(10 * 6**0.5 * (6**0.5 / 8) ** 0.1, rel=1e-4)
    assert np.cos(result.orientations.angles[0, 1]) == approx(1)
    assert result.orientations.positions.tolist() == [[1, 2]]


def test_latent_hardening_raises_the_stress_of_random_grains(device) -> None:
    copper = Material.named("copper")
    laws = [dataclasses.replace(copper, latent_ratio=ratio) for ratio in (1, 1.4)]
    load = Load(np.diag([1, 0, -1]), 0.05, 5)
    plain, latent = (kmatter.deform(20, law, [load], degree=4, device=device) for law in laws)
    assert latent.stress[-1, 0] > plain.stress[-1, 0] > plain.stress[0, 0] > 0
    assert "copper" in Material.names()


def test_grains_need_a_symmetry_that_fits() -> None:
    with pytest.raises(kmatter.InputError, match="give Orientations"):
        kmatter.analyse_texture(np.zeros((2, 3)))
    with pytest.raises(kmatter.InputError, match="the grains are 6/mmm"):
        kmatter.deform(Orientations([[0, 0, 0]], "6/mmm"), "copper", [])
