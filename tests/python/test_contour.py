"""The exact contour integrator, and the accuracy of named phases, away from the usual inputs."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import kmatter
from kmatter import Cell, Iteration, Mixture, Polymer, Solvent, Solver


def diblock_densities(w, period):
    """Solve the symmetric diblock in the eigenvectors of its two diffusion operators."""
    points = w.shape[1]
    k = 2 * np.pi * np.fft.fftfreq(points, period / points)
    kinetic = np.fft.ifft(k[:, None] ** 2 / 6 * np.fft.fft(np.eye(points), axis=0), axis=0).real
    spectra = [np.linalg.eigh(kinetic + np.diag(field)) for field in w]
    tails = [u @ (np.exp(-e / 2) * u.sum(axis=0)) for e, u in spectra]
    densities = []
    for (e, u), other in zip(spectra, tails[::-1], strict=True):
        gap = np.maximum(abs(e[:, None] - e), 1e-30)
        integral = np.exp(-np.minimum(e[:, None], e) / 2) * -np.expm1(-gap / 2) / gap
        densities.append(np.einsum("xi,ij,xj->x", u * u.sum(axis=0), integral, u * (other @ u)))
    return np.array(densities) / np.mean(tails[0] * tails[1])


@pytest.mark.parametrize("shape", ["noise", "step"])
def test_densities_in_a_rough_field_are_right(device, shape) -> None:
    step = np.outer([10.0, -10.0], np.sign(np.cos(2 * np.pi * np.arange(64) / 64 + 0.01)))
    w = step if shape == "step" else 10 * np.random.default_rng(0).normal(size=(2, 64))
    solver = Solver(Mixture.diblock(0.5, 20), 64, Cell("lamellar", 1.7), device=device)
    solver.w = w
    assert solver.density() == approx(diblock_densities(w, 1.7), abs=3e-7)


def test_a_start_too_strong_for_the_series_converges(device) -> None:
    energies = []
    for amplitude in (200, 100):
        solver = Solver(Mixture.diblock(0.5, 500), 192, Cell("lamellar", 3), "P_-1", device=device)
        solver.w = np.outer([amplitude, -amplitude], np.cos(2 * np.pi * np.arange(192) / 192))
        energies.append(solver.iterate().free_energy)
    assert energies[0] == approx(energies[1], abs=1e-6)


def test_two_meshes_that_agree_by_chance_do_not_end_the_refinement(device) -> None:
    blocks = [(0, 0.03523), (1, 0.46407), (1, 0.08754), (0, 0.1998), (1, 0.135), (1, 0.07836)]
    species = [Polymer(blocks, phi=0.9127), Solvent(1, 0.14246, phi=0.0873)]
    mixture = Mixture(species, {(0, 1): 139.54}, kuhn=[0.5663, 0.8271])
    phase = kmatter.solve_phase(mixture, "lam", core=0, accuracy=1e-4, device=device)
    w = phase.w.values
    fine = Solver(mixture, 384, phase.cell, "P_-1", device=device)
    fine.w = np.fft.irfft(np.fft.rfft(w)[:, : w.shape[1] // 2], 384) * 384 / w.shape[1]
    converged = fine.iterate(Iteration(epsilon=1e-8, max_iterations=500))
    assert phase.free_energy == approx(converged.free_energy, abs=1e-4)


def test_a_phase_is_written_though_no_step_can_match_its_accuracy(device) -> None:
    mixture = Mixture.diblock(0.5, 100)
    phase = kmatter.solve_phase(mixture, "lam", accuracy=1e-9, output_prefix="x", device=device)
    assert phase["accuracy"] <= 1e-9
    assert Path("xrestart.param").stat().st_size > 0
