"""A batch against a Solver that takes the same states one at a time."""

import os
import pickle
from typing import Any

import numpy as np
import pytest

import kmatter
from kmatter import Cell, Field, Iteration, Mixture, Problem

DEVICE: Any = os.environ.get("KMATTER_DEVICE", "cpu")


def layers(points: int, group: str | None = "P_-1") -> Field:
    wave = np.cos(2 * np.pi * np.arange(points) / points)
    return Field(np.outer([-8, 8], wave), Cell("lamellar", 1.6), group)


def cylinders() -> Field:
    x, y = np.meshgrid(*[2 * np.pi * np.arange(18) / 18] * 2, indexing="ij")
    wave = np.cos(x) + np.cos(y) + np.cos(x - y)
    return Field(np.multiply.outer([-4, 4], wave), Cell("hexagonal", 1.7), "p_6_m_m")


def test_each_state_is_that_of_a_solver() -> None:
    tight = Iteration(epsilon=1e-10)
    problems = [
        Problem(Mixture.diblock(0.5, 18), layers(32), iteration=tight),
        Problem(Mixture.diblock(0.45, 22), layers(24, None), ds=0.05, iteration=tight),
        Problem(Mixture.diblock(0.3, 20), cylinders(), ds=0.05, iteration=tight),
        Problem(
            Mixture.diblock(0.5, 16, 1.5),
            layers(32),
            cell=Cell("lamellar", 1.9),
            ds=0.04,
            iteration=Iteration(epsilon=1e-10, flexible=False),
        ),
    ]
    for problem, state in zip(problems, kmatter.solve_batch(problems, device=DEVICE), strict=True):
        start = problem.start
        cell = problem.cell or start.cell
        solver = kmatter.Solver(problem.mixture, start.mesh, cell, start.group, ds=problem.ds)
        solver.w = start.values
        alone = solver.iterate(problem.iteration)
        assert isinstance(state, kmatter.State)
        assert state.data.keys() == alone.data.keys()
        assert state["device"] == DEVICE
        for key in "fHelmholtz", "pressure", "fIdeal", "fInter", "cell", "mu", "contour_error":
            assert state[key] == pytest.approx(alone[key], abs=1e-7)
        assert state.w.values == pytest.approx(alone.w.values, abs=1e-5)
        copy = pickle.loads(pickle.dumps(state))
        assert copy.density.values == pytest.approx(alone.density.values, abs=1e-6)


def test_an_error_takes_the_place_of_its_state_alone() -> None:
    melt = Mixture.diblock(0.5, 20)
    results = kmatter.solve_batch(
        [
            Problem(melt, layers(24, "no such group")),
            Problem(melt, layers(24), ds=0.05, iteration=Iteration(max_iterations=1)),
            Problem(melt, layers(24), ds=-1),
            Problem(melt, Field(np.zeros((3, 24)), Cell("lamellar", 1.6))),
            Problem(melt, layers(24), iteration=Iteration(on_iteration=print)),
            Problem(melt, layers(24), ds=0.05),
        ],
        device=DEVICE,
    )
    wrong = kmatter.InputError
    expected = [wrong, kmatter.ConvergenceError, wrong, wrong, wrong, kmatter.State]
    assert [type(result) for result in results] == expected
    assert isinstance(results[1], kmatter.Error)
    assert results[1].result["error"] > 1e-8
    assert kmatter.solve_batch([], device=DEVICE) == []


def test_cancelling_keeps_the_finished_states() -> None:
    melt = Mixture.diblock(0.5, 20)
    endless = Iteration(epsilon=1e-300, max_iterations=10**9)
    problems = [
        Problem(melt, layers(24), ds=0.05, iteration=endless),
        Problem(melt, layers(32), ds=0.05),
    ]
    context = kmatter.Context(DEVICE, threads=2, progress=lambda _task, done, _total: done < 1)
    with pytest.raises(kmatter.CancelledError) as caught:
        kmatter.solve_batch(problems, device=context)
    assert [type(own) for own in caught.value.result] == [kmatter.CancelledError, kmatter.State]
