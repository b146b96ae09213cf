"""Block polymers, electrons and crystal texture in reciprocal space (docs/python.md)."""

from kmatter import _c, operators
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
from kmatter.phase import Phase, Site, phase_names, solve_phase
from kmatter.result import Result
from kmatter.runs import run_espresso, run_pscf
from kmatter.scft import Iteration, Solver, State, Sweep

__all__ = [
    "Block",
    "CancelledError",
    "Cell",
    "Context",
    "ConvergenceError",
    "DeviceError",
    "Dft",
    "Diagram",
    "Error",
    "Field",
    "InputError",
    "InputWarning",
    "Iteration",
    "Mixture",
    "OutOfMemoryError",
    "Phase",
    "Polymer",
    "Result",
    "Site",
    "Solvent",
    "Solver",
    "State",
    "Sweep",
    "UnsupportedError",
    "WriteError",
    "diblock_diagram",
    "operators",
    "phase_diagram",
    "phase_names",
    "read_field",
    "run_espresso",
    "run_pscf",
    "solve_phase",
]


def __getattr__(name: str) -> str:
    """The version is the library's, which is loaded only when it is needed."""
    if name == "__version__":
        return str(_c.km_version().decode())
    raise AttributeError(f"module 'kmatter' has no attribute {name!r}")
