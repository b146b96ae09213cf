"""Mixtures, solvers, phases, sweeps and diagrams, against closed forms and published numbers."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from pytest import approx

import kmatter
from kmatter import Block, Cell, Mixture, Polymer, Solvent, Solver


def test_a_film_fills_the_mask_that_it_makes(device) -> None:
    solver = Solver(Mixture.diblock(0.5, 0), 48, Cell("lamellar", 2), "P_-1", device=device)
    solver.set_film(interface_thickness=0.3, chi_bottom=[0, 2], chi_top=[0, 2])
    mask = (1 + np.tanh(4 * (0.8 - abs(np.arange(48) / 24 - 1)) / 0.3)) / 2
    assert solver.mask == approx(mask)
    assert solver.external[1] == approx(solver["chi_top 1"] * (1 - mask), abs=1e-12)
    walled = solver.iterate()
    plain = Solver(Mixture.diblock(0.5, 0), 48, Cell("lamellar", 2), device=device)
    plain.mask, plain.external = mask, solver.external
    assert plain.iterate(kmatter.Iteration(flexible=False))["fExt"] == approx(walled["fExt"], 1e-5)
    assert plain.density().sum(axis=0) == approx(mask, abs=1e-6)


def test_a_uniform_blend_has_the_free_energy_of_flory_and_huggins(device) -> None:
    star = Polymer([Block(0, 0.5, (0, 3)), (1, 0.5, (1, 3)), (1, 1.0, (2, 3))], phi=0.6)
    mixture = Mixture([Solvent(0, 0.1, phi=0.4), star], [[0, 3], [3, 0]], kuhn=[1, 1.2])
    assert (mixture.monomers, mixture.polymers, mixture.solvents) == (2, 1, 1)
    solver = Solver(mixture, (4, 4), Cell("hexagonal", 1), device=device)
    state = solver.state()
    ideal = 0.6 / 2 * (np.log(0.6) - 1) + 0.4 / 0.1 * (np.log(0.4) - 1)
    assert state.free_energy == approx(ideal + 3 * 0.55 * 0.45)
    assert state.phi == approx([0.6, 0.4])
    assert solver.block_density().mean(axis=(1, 2)) == approx([0.15, 0.15, 0.3, 0.4])
    assert solver.propagator(0, 2) == approx(np.ones((101, 4, 4)))


def test_a_mixture_is_changed_by_name_and_copies_are_apart() -> None:
    mixture = Mixture.read(ROOT / "examples" / "diagrams" / "blend")
    copy = mixture.copy()
    copy["chi 1 0"] = 12
    assert (mixture["chi 0 1"], copy["chi 0 1"], copy["block 0 1"]) == (11, 12, 0.55)


def test_lamellae_and_a_sweep_from_them(device) -> None:
    """Matsen gives the period as 1.651 segment lengths at chi N = 20."""
    phase = kmatter.solve_phase(Mixture.diblock(0.5, 20), "lam", device=device)
    assert (phase.name, phase.cell.parameters[0]) == ("lam", approx(1.651, abs=1e-3))
    assert phase.peaks[0]["q"] == approx(2 * np.pi / phase.cell.parameters[0])
    states: list[kmatter.State] = []
    sweep = phase.solver.sweep({"chi 0 1": 20.2}, 2, on_state=states.append)
    assert sweep["chi 0 1"] == approx([20, 20.1, 20.2])
    slope = (sweep["fHelmholtz"][2] - sweep["fHelmholtz"][0]) / 0.2
    assert slope == approx(states[1].density.values.prod(axis=0).mean(), rel=1e-4)
    assert phase.w.values == approx(states[0].w.values, abs=1e-4)


def test_a_rigid_cell_is_swept_and_its_stress_is_the_slope(device) -> None:
    solver = kmatter.solve_phase(Mixture.diblock(0.5, 15), "lam", device=device).solver
    solver["cell_param 0"] = 1.6
    sweep = solver.sweep({"cell_param 0": 1.602}, 2, kmatter.Iteration(flexible=False))
    slope = (sweep["fHelmholtz"][2] - sweep["fHelmholtz"][0]) / 0.002
    assert slope == approx(sweep["stress"][1, 0], rel=1e-3)


def test_a_packing_of_ones_own_is_the_named_phase(device) -> None:
    mixture = Mixture.diblock(0.3, 18)
    own = kmatter.solve_phase(
        mixture, sites=[kmatter.Site((0, 0))], group="p_6_m_m", core=0, device=device
    )
    named = kmatter.solve_phase(mixture, "hex", contrast=[2, 0], device=device)
    assert own.above_melt == approx(named.above_melt, abs=2e-5)
    assert named.peaks[0]["intensity"] == approx(4 * own.peaks[0]["intensity"], rel=1e-3)


def test_a_phase_that_melts_is_an_error(device) -> None:
    with pytest.raises(kmatter.ConvergenceError, match="melt"):
        kmatter.solve_phase(Mixture.diblock(0.5, 8), "lam", device=device)


def test_the_symmetric_diblock_orders_at_leiblers_point(device) -> None:
    diagram = kmatter.diblock_diagram(
        0.5, (10, 11), tolerance=0.01, candidates=["dis", "lam"], device=device
    )
    (boundary,) = diagram.boundaries
    assert (boundary["between"], boundary["chiN"]) == (["dis", "lam"], approx(10.495, abs=2e-3))
    assert "dis | lam" in str(diagram)


def test_a_falling_axis_gives_the_same_boundary(device) -> None:
    given = {"candidates": ["lam", "hex"], "accuracy": 1e-4, "device": device}
    mixture = Mixture.diblock(0.5, 15)
    axis = {"block 0 0": (0.45, 0.35), "block 0 1": (0.55, 0.65)}
    (own,) = kmatter.phase_diagram(mixture, axis, **given).boundaries
    (usual,) = kmatter.diblock_diagram((0.35, 0.45), 15, **given).boundaries
    assert own["block 0 0"] == approx(usual["f"], abs=5e-4)
    assert mixture["block 0 0"] == 0.5


def test_a_triangle_spans_the_compositions_of_three_blocks(device) -> None:
    """Without interactions the melt is uniform, and row fC runs from fA = 0.2 to 0.8 - fC."""
    triblock = Mixture([Polymer([Block(0, 0.4), Block(1, 1.0), Block(2, 0.6)])], chi={(0, 2): 0})
    given = {"triangle": True, "candidates": ["dis", "lam"], "refinements": 0, "device": device}
    diagram = kmatter.phase_diagram(triblock, least_fraction=0.2, rows=3, **given)
    rows = np.array([(row["y"], row["from"], row["to"]) for row in diagram["rows"]])
    assert rows == approx(np.array([(0.2, 0.2, 0.6), (0.4, 0.2, 0.4), (0.6, 0.2, 0.2)]))
    assert [diagram["axes"][axis]["name"] for axis in "xy"] == ["fA", "fC"]
    with pytest.raises(kmatter.InputError, match="has 2 blocks"):
        kmatter.phase_diagram(Mixture.diblock(0.5, 15), **given)
    with pytest.raises(kmatter.InputError, match="least fraction"):
        kmatter.phase_diagram(triblock, least_fraction=0.4, **given)


def test_pscf_files_run_with_a_log(device) -> None:
    shutil.copytree(ROOT / "examples" / "gyroid", ".", dirs_exist_ok=True)
    log: list[str] = []
    result = kmatter.run_pscf("param", "command", log=log.append, device=device)
    assert result["fHelmholtz"] == approx(2.93375, abs=1e-4)
    assert "ITERATE" in "".join(log)
    basis, grid = kmatter.read_field("w.bf"), kmatter.read_field("c.rf")
    assert basis.mesh == grid.mesh == (32, 32, 32)
    assert grid.values.mean(axis=(1, 2, 3)) == approx([0.36, 0.64])
    Path("param").write_text(Path("param").read_text().replace("maxItr      500", "maxItr 1"))
    with pytest.raises(kmatter.ConvergenceError) as caught:
        kmatter.run_pscf("param", "command", accelerate=False, device=device)
    assert caught.value.result["converged"] is False


def test_a_sweep_from_a_phase_keeps_its_accuracy(device) -> None:
    start = kmatter.solve_phase(Mixture.diblock(0.5, 12), "lam", accuracy=1e-4, device=device)
    end = kmatter.solve_phase(Mixture.diblock(0.5, 50), "lam", accuracy=1e-6, device=device)
    states: list[kmatter.State] = []
    sweep = start.solver.sweep({"chi 0 1": 50}, 8, on_state=states.append)
    assert sweep["fHelmholtz"][-1] == approx(end.free_energy, abs=1e-4)
    assert max(sweep["mesh_error"] + sweep["contour_error"]) <= 1e-4
    assert start.solver.mesh > tuple(start["mesh"])
    for state in states:  # each is put on its own mesh only now
        assert state.density.values.shape[1:] == tuple(state["mesh"])
        assert state.density.values.sum(axis=0) == approx(1, abs=1e-6)


def test_a_uniform_state_is_marked(device) -> None:
    solver = Solver(Mixture.diblock(0.5, 9), 16, Cell("lamellar", 1.4), "P_-1", device=device)
    sweep = solver.sweep({"chi 0 1": 12}, 3)
    assert list(sweep["phase"]) == ["dis"] * 4
    assert list(sweep["past_spinodal"]) == [False, False, True, True]
    solver.w = np.outer([-1e-3, 1e-3], np.cos(2 * np.pi * np.arange(16) / 16))
    assert solver.iterate()["phase"] is None
