"""ASE with kmatter as its pw.x command."""

import shlex

import numpy as np
from ase.build import bulk
from ase.calculators.espresso import Espresso, EspressoProfile
from ase.optimize import BFGS
from conftest import COMMAND, PSEUDO
from pytest import approx


def calculator() -> Espresso:
    return Espresso(
        profile=EspressoProfile(command=shlex.join(COMMAND), pseudo_dir=PSEUDO),
        pseudopotentials={"Si": "Si.pz-vbc.UPF"},
        input_data={"ecutwfc": 12, "conv_thr": 1e-10, "tprnfor": True, "tstress": True},
        kpts=(2, 2, 2),
    )


def test_ase_relaxes_a_displaced_atom() -> None:
    perfect = bulk("Si", a=5.4)
    perfect.calc = calculator()
    atoms = bulk("Si", a=5.4)
    atoms.positions[1] += [0.08, -0.05, 0.03]
    atoms.calc = calculator()
    assert atoms.get_potential_energy() > perfect.get_potential_energy() + 0.01
    assert BFGS(atoms).run(fmax=0.002, steps=15)
    assert atoms.positions[1] - atoms.positions[0] == approx(np.full(3, 1.35), abs=1e-3)
    assert atoms.get_potential_energy() == approx(perfect.get_potential_energy(), abs=1e-5)
    assert atoms.get_stress() == approx(perfect.get_stress(), abs=1e-4)
