"""Errors, interrupts, progress, threads and the lifetime of objects."""

import gc
import os
import pickle
import signal
import threading
import time
import weakref

import numpy as np
import pytest

import kmatter
from kmatter import _progress

ENDLESS = 10**6  # steps of a sweep


def lamellae(device: kmatter.Context) -> kmatter.Solver:
    mixture, cell = kmatter.Mixture.diblock(0.5, 20), kmatter.Cell("lamellar", 1.6)
    solver = kmatter.Solver(mixture, 32, cell, "P_-1", device=device)
    solver.w = np.outer([-8, 8], np.cos(2 * np.pi * np.arange(32) / 32))
    return solver


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: kmatter.Mixture.diblock(1.5, 20), "1.5"),
        (lambda: kmatter.Mixture.read("absent"), "absent"),
        (lambda: kmatter.Mixture.read("a\0b"), "zero byte"),
        (lambda: kmatter.Mixture.diblock(0.5, 20)["chy 0 1"], "the nearest is 'chi'"),
        (lambda: kmatter.Mixture([kmatter.Solvent(0, 1, phi=1, mu=0)], {}), "both phi and mu"),
        (lambda: kmatter.Mixture([kmatter.Solvent(1, 1)], [[0, 1], [2, 0]]), "not symmetric"),
        (lambda: kmatter.Mixture([kmatter.Solvent(1, 1)], {(0, 1): 1, (1, 0): 2}), "two values"),
        (lambda: kmatter.Cell("cubic", 1, 2), "give 1 for cubic"),
        (lambda: kmatter.Cell("cubic", -1).vectors, "-1"),
        (lambda: kmatter.Context("gpu"), "give one of cpu, cuda, auto"),
        (lambda: kmatter.Context(threads=2**32 + 1), "out of range"),
        (lambda: kmatter.Context(threads=1.5), "threads is 1.5"),
        (lambda: kmatter.operators.Harmonics(2**32 + 4), "out of range"),
        (lambda: kmatter.Mixture([kmatter.Polymer([(0, 1, (0, 2**32 + 1))])], {}), "out of range"),
        (lambda: kmatter.Mixture.diblock("0.5", 20), "'0.5' will not do here; give a number"),
        (lambda: kmatter.Mixture.diblock(float("nan"), 20), "nan"),
        (lambda: kmatter.read_orientations("a.ang", laue=432), "laue is 432; give a string"),
        (lambda: kmatter.read_orientations("a.ang", drops_errors="no"), "give True or False"),
        (lambda: kmatter.Orientations([[1, 2, 3], [4]], "fcc"), "differ in length"),
        (lambda: kmatter.Context(threads=-1), "-1 threads"),
        (lambda: kmatter.solve_phase(kmatter.Mixture.diblock(0.5, 20), "giroid"), "gyroid"),
    ],
)
def test_a_mistake_is_named(mistake, words: str) -> None:
    with pytest.raises(kmatter.InputError, match=words):
        mistake()


def test_a_field_of_the_wrong_shape_or_kind_is_refused(device: kmatter.Context) -> None:
    solver = lamellae(device)
    with pytest.raises(ValueError, match=r"give \(2, 32\)"):
        solver.w = np.zeros((2, 31))
    with pytest.raises(ValueError, match="complex128"):
        solver.w = np.zeros((2, 32), complex)
    with pytest.raises(ValueError, match="lattice"):
        solver.cell = kmatter.Cell("rectangular", 1, 2)
    with pytest.raises(ValueError, match="read-only"):
        solver.w[0, 0] = 1


def test_an_interrupt_stops_a_solve_and_leaves_the_solver_usable(device: kmatter.Context) -> None:
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    solver, started = lamellae(device), threading.Event()
    sender = threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT))
    sender.start()
    with pytest.raises(KeyboardInterrupt):
        solver.sweep({"chi 0 1": 21}, ENDLESS, on_state=lambda _: started.set())
    sender.join()
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    assert solver.iterate()["error"] < 1e-8


def test_an_exception_in_a_callback_comes_out(device: kmatter.Context) -> None:
    with pytest.raises(ZeroDivisionError):
        lamellae(device).iterate(kmatter.Iteration(on_iteration=lambda step, _: 1 / step))


def test_a_progress_function_cancels_and_the_states_so_far_are_kept() -> None:
    context = kmatter.Context("cpu", progress=lambda task, done, _: task != "the sweep" or done < 3)
    with pytest.raises(kmatter.CancelledError) as caught:
        lamellae(context).sweep({"chi 0 1": 30}, 10)
    assert caught.value.result["chi 0 1"][:3] == pytest.approx([20, 21, 22])


@pytest.mark.parametrize("progress", [True, None])
def test_a_bar_shows_if_asked_for_but_not_in_a_log(progress, capsys, monkeypatch) -> None:
    monkeypatch.setattr(_progress, "DELAY_SECONDS", 0)
    solver = lamellae(kmatter.Context("cpu", progress=progress))
    solver.sweep({"chi 0 1": 22}, 2, on_state=lambda _: time.sleep(0.06))
    assert ("the sweep" in capsys.readouterr().err) == bool(progress)


def test_other_threads_run_during_a_solve() -> None:
    """One call with no callback in it would give them no turn if it held the lock."""
    cell = kmatter.Cell("cubic", 4)
    solver = kmatter.Solver(kmatter.Mixture.diblock(0.4, 15), (24, 24, 24), cell)
    worker, seen = threading.Thread(target=solver.density), 0
    worker.start()
    while worker.is_alive():
        seen += 1
        time.sleep(1e-4)
    assert seen > 5


def test_threads_take_turns_on_one_context(device: kmatter.Context) -> None:
    energies: list[float] = []
    threads = [
        threading.Thread(target=lambda: energies.append(lamellae(device).iterate().free_energy))
        for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert energies == [energies[0]] * 4


def test_an_object_keeps_what_it_needs_and_a_cycle_is_freed() -> None:
    phase = kmatter.solve_phase(kmatter.Mixture.diblock(0.5, 15), "lam", device="cpu")
    solver, energy = phase.solver, phase.free_energy
    context = weakref.ref(solver.context._handle)
    del phase
    gc.collect()
    assert solver.state().free_energy == pytest.approx(energy)
    solver.itself = solver
    del solver
    for _ in range(3):
        gc.collect()
    assert context() is None


def test_results_can_be_pickled_and_solvers_cannot(device: kmatter.Context) -> None:
    state = kmatter.solve_phase(kmatter.Mixture.diblock(0.5, 15), "lam", device=device)
    solver = state.solver
    assert (pickle.loads(pickle.dumps(state)).density.values == state.density.values).all()
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(solver)
