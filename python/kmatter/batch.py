"""Many SCFT states at once (docs/python.md)."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from kmatter import _c
from kmatter._calls import EXCEPTIONS, Handle, decode, empty_pointer
from kmatter._convert import (
    Precision,
    copied,
    listed,
    mesh_struct,
    options,
    pointer,
    shaped,
    text,
)
from kmatter.context import Context, Device, context_of, host
from kmatter.crystal import Cell, Field
from kmatter.errors import Error
from kmatter.mixture import Mixture
from kmatter.result import leaving
from kmatter.scft import Iteration, State, field_maker, order_keys, solver_options

Bases = Callable[[str, tuple[int, ...], Cell], Handle]


@dataclass(frozen=True)
class Problem:
    """One state of a batch. `start` is the field w to start from, and gives the mesh and the group.

    The cell starts as that field's, unless `cell` is given. The rest are as for a Solver.
    """

    mixture: Mixture
    start: Field
    _: KW_ONLY
    cell: Cell | None = None
    ds: float | None = None
    contour_tolerance: float | None = None
    precision: Precision = "double"
    iteration: Iteration | None = None


class _Entry:
    """A problem as the library takes it. It keeps alive all that its struct points to."""

    def __init__(self, problem: Problem, context: Context, bases: Bases) -> None:
        start, cell = problem.start, problem.cell or problem.start.cell
        self.problem, self.mesh = problem, start.mesh
        self.w = shaped("the start", start.values, problem.mixture.monomers, *self.mesh)
        # Where a cell has only a size, its basis is the same for all sizes.
        shape = Cell(cell.lattice, 1) if len(cell.parameters) == 1 else cell
        self.basis = None if start.group is None else bases(start.group, self.mesh, shape)
        given = solver_options(problem.ds, problem.contour_tolerance, problem.precision)
        iteration = (problem.iteration or Iteration())._struct(context, len(cell.parameters))
        self.struct = options(
            _c.km_scft_problem,
            mixture=problem.mixture._handle._as_parameter_,
            mesh=mesh_struct(self.mesh),
            cell=cell._struct(),
            basis=self.basis and self.basis._as_parameter_,
            options=listed(_c.km_scft_options, [given]),
            w=pointer(self.w),
            iterate=listed(_c.km_iterate_options, [iteration]),
        )

    def state(self, outcome: Any, device: str, basis_context: Context) -> State:
        mixture, group, cell = (
            self.problem.mixture,
            self.problem.start.group,
            Cell._of(outcome.cell),
        )
        species = mixture.polymers + mixture.solvents
        data = {
            "job": "scft",
            "device": device,
            "solve_seconds": outcome.seconds,
            "lattice": cell.lattice,
            "mesh": list(self.mesh),
            "group": group,
            "fHelmholtz": outcome.helmholtz,
            "pressure": outcome.pressure,
            "fIdeal": outcome.ideal,
            "fInter": outcome.interaction,
            "fExt": 0.0,
            "cell": list(cell.parameters),
            "phi": outcome.phi[:species],
            "mu": outcome.mu[:species],
            "stress": outcome.stress[: len(cell.parameters)],
            "iterations": outcome.iterations,
            "error": outcome.error,
        }
        if outcome.status == _c.km_status.OK:
            data |= order_keys(outcome.order) | {"ds": outcome.ds}
            data |= {"mesh_error": outcome.mesh_error, "contour_error": outcome.contour_error}
        shape = self.mesh if self.basis is None else (_c.km_basis_count(self.basis),)
        fields = (copied(own, mixture.monomers, *shape) for own in (outcome.w, outcome.c))
        place = (self.mesh, cell, group)
        return State(data, *(field_maker(basis_context, self.basis, own, *place) for own in fields))


def _prepare(problem: Problem, context: Context, bases: Bases) -> _Entry | Error:
    try:
        return _Entry(problem, context, bases)
    except Error as error:
        return error


def solve_batch(problems: Iterable[Problem], *, device: Device = "auto") -> list[State | Error]:
    """Converges all the problems at once, and gives a State or an Error for each, in their order.

    One problem's error is not raised, and stops no other. The `result` of a ConvergenceError is the
    best state that was met. If the batch is cancelled, the CancelledError's `result` is the list.
    """
    context, basis_context = context_of(device), host()

    @functools.cache
    def bases(group: str, mesh: tuple[int, ...], cell: Cell) -> Handle:
        symmetry = basis_context._create(_c.km_group_create, len(mesh), text(group))
        return basis_context._create(
            _c.km_basis_create, symmetry, mesh_struct(mesh), cell._struct()
        )

    entries = [_prepare(problem, context, bases) for problem in problems]
    structs = listed(_c.km_scft_problem, [own.struct for own in entries if isinstance(own, _Entry)])
    made = empty_pointer(_c.km_scft_batch_solve)
    batch = context._adopt(made)

    def result_of(entry: _Entry, index: int) -> State | Error:
        outcome = _c.km_scft_batch_outcome(batch, index).contents
        state = entry.state(outcome, context.device, basis_context) if outcome.w else None
        if outcome.status == _c.km_status.OK and state is not None:
            return state
        error = EXCEPTIONS.get(outcome.status, Error)(decode(outcome.message))
        error.result = state
        return error

    def results() -> list[State | Error]:
        indices = iter(range(len(structs)))
        return [own if isinstance(own, Error) else result_of(own, next(indices)) for own in entries]

    with leaving(lambda: results() if made else None):
        context._call(_c.km_scft_batch_solve, context._handle, len(structs), structs, made)
    return results()
