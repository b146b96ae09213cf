"""The DFT solver and the ASE calculator."""

import numpy as np
import pytest
from ase.build import bulk
from ase.calculators.fd import calculate_numerical_forces
from conftest import PSEUDO, ROOT
from pytest import approx

import kmatter
from kmatter.ase import Kmatter
from kmatter.dft import BOHR_ANGSTROM, RYDBERG_EV

FILES = {"Si": "Si.pz-vbc.UPF", "H": "H.pz-vbc.UPF"}


def silicon(device, **given):
    atoms = bulk("Si", a=10.2 * BOHR_ANGSTROM)
    atoms.calc = Kmatter(pseudopotentials=FILES, pseudo_dir=PSEUDO, device=device, **given)
    return atoms


def test_the_calculator_agrees_with_the_input_file(device) -> None:
    """Quantum ESPRESSO 7.5 gives this input a pressure of -16.78 kbar."""
    path = ROOT / "examples" / "silicon" / "scf.in"
    result = kmatter.run_espresso(path, pseudo_dir=PSEUDO, device=device)
    atoms = silicon(device, cutoff=16, kpts={"size": (4, 4, 4)}, threshold=1e-9)
    assert atoms.get_potential_energy() / RYDBERG_EV == approx(result["total_energy_ry"], abs=1e-6)
    assert atoms.get_stress() * 1602.18 == approx([16.78] * 3 + [0] * 3, abs=0.05)
    assert atoms.calc.get_fermi_level() == approx(result["highest_occupied_ev"], abs=1e-3)
    assert atoms.calc.dft.field().mean() * atoms.get_volume() / BOHR_ANGSTROM**3 == approx(8)
    assert atoms.calc.result["dos"]["integrated"][-1] == approx(8)


def test_a_move_that_breaks_the_symmetry_gives_consistent_forces(device) -> None:
    atoms = silicon(device, cutoff=8, kpts=(2, 2, 2), threshold=1e-11)
    assert atoms.get_forces() == approx(0, abs=1e-8)
    atoms.positions[1] += (0.05, 0.02, 0)
    forces, solver = atoms.get_forces(), atoms.calc.dft
    slope = calculate_numerical_forces(atoms, 0.005, iatoms=[1], icarts=[0])
    assert forces[1, 0] == approx(slope[0, 0], abs=1e-3)
    assert forces[1, 0] < -0.3
    assert atoms.calc.dft is solver


def test_a_new_cell_or_parameter_gives_what_a_new_calculator_does(device) -> None:
    used, fresh = silicon(device, cutoff=6), silicon(device, cutoff=8)
    used.get_potential_energy()
    used.calc.set(cutoff=8)
    assert used.get_potential_energy() == approx(fresh.get_potential_energy(), abs=1e-6)
    fresh.calc.reset()
    for atoms in (used, fresh):
        atoms.set_cell(1.05 * atoms.cell, scale_atoms=True)
    assert used.get_potential_energy() == approx(fresh.get_potential_energy(), abs=1e-6)


def test_bands_along_a_path(device) -> None:
    atoms = silicon(device, cutoff=8, kpts=(2, 2, 2))
    top = (atoms.get_potential_energy(), atoms.calc.get_fermi_level())[1]
    bands = atoms.calc.bands(atoms.cell.bandpath("LGX,KG", npoints=12), bands=5)
    corners = bands["path"]["corners"]
    assert [corner["label"] for corner in corners] == list("LGXKG")
    assert corners[2]["distance_2pi_alat"] == corners[3]["distance_2pi_alat"]
    assert bands["eigenvalues_ev"][corners[1]["index"], 1:4] == approx(top, abs=1e-3)


def test_a_hydrogen_atom_has_one_magneton(device) -> None:
    atoms = bulk("H", "sc", a=4)
    atoms.set_initial_magnetic_moments([0.5])
    given = {"cutoff": 10, "occupations": "gaussian", "smearing": 0.005, "device": device}
    atoms.calc = Kmatter(pseudopotentials=FILES, pseudo_dir=PSEUDO, **given)
    assert atoms.get_magnetic_moment() == approx(1, abs=1e-3)
    assert 0.5 < atoms.get_magnetic_moments()[0] <= 1


def test_a_failure_leaves_no_stale_result(device) -> None:
    atoms = silicon(device, cutoff=6, max_iterations=1)
    for _ in range(2):
        with pytest.raises(kmatter.ConvergenceError):
            atoms.get_potential_energy()
    with pytest.raises(kmatter.InputError, match="Ge has no pseudopotential"):
        kmatter.Dft(np.eye(3), [[0, 0, 0]], ["Ge"], FILES, cutoff=5)
    atoms.calc.set(pseudo_dir="elsewhere")
    with pytest.raises(kmatter.InputError, match="give its folder in pseudo_dir"):
        atoms.get_potential_energy()
    with pytest.raises(TypeError, match="no option 'ecutwfc'"):
        silicon(device, cutoff=6, ecutwfc=6).get_potential_energy()
