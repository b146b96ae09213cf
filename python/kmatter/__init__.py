"""Block polymers, electrons and crystal texture in reciprocal space (docs/python.md)."""

import importlib
from typing import TYPE_CHECKING

from kmatter import _c, operators
from kmatter.batch import Problem, solve_batch
from kmatter.context import Context
from kmatter.crystal import Cell, Field, read_field
from kmatter.dft import Dft
from kmatter.diagram import Diagram, diblock_diagram, phase_diagram
from kmatter.errors import (
    CancelledError,
    ConvergenceError,
    DeviceError,
    Error,
    InputError,
    InputWarning,
    OutOfMemoryError,
    UnsupportedError,
    WriteError,
)
from kmatter.mixture import Block, Mixture, Polymer, Solvent
from kmatter.orientations import Crystal, Orientations, read_orientations
from kmatter.phase import Phase, Site, phase_names, solve_phase
from kmatter.plasticity import Deformation, Load, Material, SlipFamily, deform
from kmatter.result import Result
from kmatter.runs import run_espresso, run_pscf
from kmatter.scft import Iteration, Solver, State, Sweep
from kmatter.texture import Odf, Texture, analyse_texture

__all__ = [
    "Block",
    "CancelledError",
    "Cell",
    "Context",
    "ConvergenceError",
    "Crystal",
    "Deformation",
    "DeviceError",
    "Dft",
    "Diagram",
    "Error",
    "Field",
    "InputError",
    "InputWarning",
    "Iteration",
    "Load",
    "Material",
    "Mixture",
    "Odf",
    "Orientations",
    "OutOfMemoryError",
    "Phase",
    "Polymer",
    "Problem",
    "Result",
    "Site",
    "SlipFamily",
    "Solvent",
    "Solver",
    "State",
    "Sweep",
    "Texture",
    "UnsupportedError",
    "WriteError",
    "analyse_texture",
    "deform",
    "diblock_diagram",
    "operators",
    "phase_diagram",
    "phase_names",
    "read_field",
    "read_orientations",
    "run_espresso",
    "run_pscf",
    "solve_batch",
    "solve_phase",
]


__version__: str

if not TYPE_CHECKING:  # to a type checker it would make every name valid

    def __getattr__(name):
        """The library and matplotlib are loaded only when they are needed."""
        if name == "__version__":
            return _c.km_version().decode()
        if name == "plot":
            return importlib.import_module("kmatter.plot")
        raise AttributeError(f"module 'kmatter' has no attribute {name!r}")
