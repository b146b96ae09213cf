"""The operators against NumPy, on the arrays of each library that is installed."""

import contextlib
import gc
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytest
from conftest import DEVICE
from numpy.testing import assert_allclose
from pytest import approx

import kmatter
from kmatter import Cell, operators


class Library(NamedTuple):
    put: Callable[[Any], Any]
    get: Callable[[Any], Any]

    @property
    def like(self) -> Any:
        return self.put(np.zeros(1))

    def check(self, array: Any, expected: Any, tolerance: float = 1e-12) -> None:
        assert type(array) is type(self.like)
        assert_allclose(self.get(array), expected, rtol=0, atol=tolerance)


def load(name: str) -> Library:
    module = pytest.importorskip(name)
    if name == "torch":
        return Library(
            lambda a: module.from_numpy(a.copy("K")).to(DEVICE), lambda a: a.cpu().numpy()
        )
    return Library(
        lambda a: module.array(a, order="K"), np.asarray if name == "numpy" else module.asnumpy
    )


@pytest.fixture(params=["numpy", "torch"] if DEVICE == "cpu" else ["cupy", "torch"])
def library(request) -> Library:
    return load(request.param)


def random(*shape: int, order: str = "C") -> Any:
    parts = np.random.default_rng(sum(shape)).normal(size=(2, *shape))
    return np.asarray(parts[0] + 1j * parts[1], order=order)


def test_wave_list(library: Library) -> None:
    waves = operators.WaveList((5, 4), Cell("rectangular", 1, 2), like=library.like)
    h, k = np.meshgrid(np.fft.fftfreq(5, 1 / 5), np.arange(3), indexing="ij")
    library.check(waves.images(), [h.ravel(), k.ravel()])
    library.check(waves.weights(), [1, 2, 1] * 5)
    squares = waves.squares()
    expected = (2 * np.pi) ** 2 * (h**2 + k**2 / 4).ravel()
    library.check(squares, expected)
    library.check(waves.derivatives()[0], -2 * (2 * np.pi * h.ravel()) ** 2)
    firsts = library.get(waves.order())[library.get(waves.shell_bounds())[:-1]]
    assert expected[firsts][library.get(waves.shells())] == approx(expected)
    waves.set_cell(Cell("rectangular", 2, 4))
    waves.squares()
    del waves
    gc.collect()
    library.check(squares, expected / 4)


@pytest.mark.parametrize(("precision", "dtype"), [("double", "f8"), ("single", "f4")])
def test_a_cosine_decays_in_a_uniform_field(library: Library, precision, dtype: str) -> None:
    block = operators.Propagator(
        (8, 6), Cell("square", 2), length=0.5, precision=precision, like=library.like
    )
    block.set_field(library.put(np.full((8, 6), 0.7, dtype)))
    head = np.outer(np.cos(2 * np.pi * np.arange(8) / 8), np.ones(6)).astype(dtype)
    rate, tolerance = 0.7 + np.pi**2 / 6, 100 * np.finfo(dtype).eps
    slices = block.solve(library.put(head))
    library.check(slices[block.steps], head * np.exp(-0.5 * rate), tolerance)
    library.check(block.density(slices, slices, 2), head**2 * np.exp(-0.5 * rate), tolerance)
    assert block.stress(slices, slices)[0] < 0
    q = library.put(head)
    assert block.step(q, out=q) is q
    library.check(q, head * np.exp(-0.01 * rate), tolerance)


@pytest.mark.parametrize("order", ["C", "F"])
def test_matrices_in_either_order_and_inside_larger_ones(library: Library, order: str) -> None:
    host = random(9, 8, order=order)
    whole = library.put(host)
    rows, columns, inner = slice(1, None, 2), slice(-3, None), np.s_[1:8, 2:7]
    part = operators.get_submatrix(whole[inner], rows, columns)
    library.check(part, host[inner][rows, columns])
    operators.add_submatrix(whole[inner], rows, columns, part)
    host[inner][rows, columns] *= 2
    operators.set_submatrix(whole, slice(3), slice(3), part)
    host[:3, :3] = library.get(part)
    library.check(whole, host)
    library.check(operators.get_submatrix(whole, slice(0), columns), host[:0, columns])
    library.check(operators.get_submatrix(whole, slice(1), slice(None)), host[:1])
    left, right = random(9), random(8).real.copy()
    library.check(operators.scale_rows(whole, library.put(left)), left[:, None] * host)
    operators.scale_columns(whole, library.put(right), out=whole)
    library.check(whole, host * right)
    square = (host * right)[:8]
    error = np.linalg.norm(square - square.conj().T) / np.linalg.norm(square) / np.sqrt(8)
    assert operators.hermiticity_error(whole[:8]) == approx(error)


def test_column_dots(library: Library) -> None:
    x, y = random(101, 3, order="F"), random(102, 3, order="F")
    dots = operators.column_dots(library.put(x), library.put(y)[1:])
    library.check(dots, (x.conj() * y[1:]).sum(axis=0).real)


def test_harmonics(library: Library) -> None:
    plan = operators.Harmonics(4, like=library.like)
    angles, weights = random(5, 7, 3).real.copy(), random(5, 7).imag ** 2
    given = library.put(angles), library.put(weights)
    mean = plan.analyse(*given, mean=True)
    assert plan.get(mean, 1, 0, 0) == approx(
        3 * np.average(np.cos(angles[..., 1]), weights=weights)
    )
    plan.begin()
    for row in range(5):
        plan.accumulate(given[0][row], given[1][row])
    library.check(plan.collect(mean=True), library.get(mean))
    sets = library.put(np.zeros((2, plan.length)))
    plan.set(sets[0], 1, 0, 0, 1)
    plan.add(2, sets[0], sets[1])
    plan.scale(2, sets)
    library.check(plan.synthesise(plan.sum(sets), given[0]), 6 * np.cos(angles[..., 1]))


def test_augmentation_of_one_s_projector(library: Library) -> None:
    """With a flat table of 2, Q is 2 / V at each wave."""
    species = operators.Species([0], np.full((1, 1, 400), 2.0))
    assert species.overlaps == approx([2])
    miller = np.random.default_rng(1).integers(-1, 2, (11, 3))
    positions = np.array([[0.1, 0.2, 0.3], [0.5, 0.4, 0.9]])
    plan = operators.Augmentation(species, miller, 5 * np.eye(3), positions, like=library.like)
    phases = np.exp(-2j * np.pi * positions @ miller.T)
    matrices, potential = library.put(np.array([[[1.0], [3.0]]])), random(1, 11)
    density = plan.add_density(matrices)
    library.check(density, [2 / 125 * (phases[0] + 3 * phases[1])])
    library.check(
        plan.add_d_matrices(library.put(potential))[0], 2 * (phases.conj() @ potential.T).real
    )
    pull = 2 * (2j * np.pi / 5 * phases.conj() * potential @ miller).real * [[1], [3]]
    assert plan.forces(matrices, library.put(potential)) == approx(-pull)
    d = np.stack([potential.real.T, potential.imag.T], axis=1)
    total = operators.augmentation_sum(
        plan.tabulate(0, 11), library.put(d), library.put(np.ones(1))
    )
    library.check(total, 2 / 125 * potential[0])


def test_what_would_need_a_copy_is_refused(library: Library) -> None:
    block = operators.Propagator((4, 4), Cell("square", 1), like=library.like)
    good, matrix = library.put(np.ones((4, 4))), library.put(random(4, 4))
    for mistake, words in [
        (lambda: block.step(library.put(np.ones((4, 4), "f4"))), "holds float32; give float64"),
        (lambda: block.step(good.T), "not contiguous"),
        (lambda: block.step(good[:2]), r"give \(4, 4\)"),
        (lambda: block.step([1.0]), "give an array"),
        (lambda: operators.column_dots(matrix, matrix), "stored by rows"),
        (lambda: operators.scale_rows(matrix[::2, ::2], good[0, :2]), "strides"),
        (lambda: operators.set_submatrix(matrix, slice(4), slice(4), matrix), "overlap"),
    ]:
        with pytest.raises(kmatter.InputError, match=words):
            mistake()


def test_any_dlpack_array_is_read_in_place() -> None:
    class Foreign:
        def __init__(self, array: Any) -> None:
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    whole = random(6, 5)
    expected = whole[1:, 2:] * np.arange(3.0)
    operators.scale_columns(whole[1:, 2:], Foreign(np.arange(3.0)), out=Foreign(whole[1:, 2:]))
    assert whole[1:, 2:] == approx(expected)
    whole.flags.writeable = False
    with pytest.raises(kmatter.InputError, match="read-only"):
        operators.scale_rows(whole, np.ones(6), out=whole)


@pytest.mark.skipif(DEVICE != "cuda", reason="needs a GPU")
@pytest.mark.parametrize("name", ["cupy", "torch"])
@pytest.mark.parametrize("streams", ["default", "same", "other", "mixed"])
def test_work_follows_the_current_stream(name: str, streams: str) -> None:
    """A long queue comes before the operator, so running out of order would give other numbers."""
    library, module = load(name), pytest.importorskip(name)

    def new_stream() -> Any:
        is_torch = name == "torch"
        return (
            module.cuda.stream(module.cuda.Stream())
            if is_torch
            else module.cuda.Stream(non_blocking=True)
        )

    with new_stream() if streams in ("same", "other") else contextlib.nullcontext():
        plan = operators.Harmonics(4, like=library.like)
        with new_stream() if streams in ("other", "mixed") else contextlib.nullcontext():
            sets = library.put(np.zeros((1, plan.length))) + library.put(np.zeros((400_000, 1)))
            plan.scale(1, sets)  # the first launch waits for the whole GPU
            for _ in range(50):
                sets += 1
            plan.scale(2, sets)
            sets += 1
            assert float(sets.min()) == float(sets.max()) == 101
    with pytest.raises(kmatter.InputError, match="on the host"):
        plan.scale(2, np.zeros(plan.length))
