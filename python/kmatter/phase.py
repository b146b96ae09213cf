"""Ordered phases by name, with no starting field (docs/phases.md)."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from kmatter import _c
from kmatter._calls import Handle, decode
from kmatter._convert import (
    AnyPath,
    Precision,
    choose,
    fill,
    kept,
    listed,
    mesh_sizes,
    options,
    shaped,
)
from kmatter.context import Device, context_of
from kmatter.errors import InputError
from kmatter.mixture import Mixture
from kmatter.result import through_json
from kmatter.scft import Solver, State


class Site(NamedTuple):
    """A sphere at fractions of the cell's edges, and through the group all its images."""

    position: Sequence[float]
    volume: float = 1
    is_partner: bool = False


class Phase(State):
    """A converged phase. Its `solver` can be swept on, which leaves the phase as it is."""

    def __init__(self, data: dict[str, Any], solver: Solver) -> None:
        super().__init__(data, *solver._fields())
        self.solver = solver
        self.name: str = data["phase"]
        self.above_melt: float = data["above_melt"]
        """The free energy less the uniform melt's, in kT for each chain; so is the accuracy."""
        self.accuracy: float = data["accuracy"]
        self.peaks: list[dict[str, Any]] = data["peaks"]


def phase_names() -> list[str]:
    return [decode(name) for name in itertools.takewhile(bool, map(_c.km_phase_name, range(1000)))]


def monomer_set(monomers: int | Iterable[int]) -> int:
    chosen = set(monomers) if isinstance(monomers, Iterable) else {monomers}
    if any(not 0 <= monomer < _c.KM_MAX_MONOMERS for monomer in chosen):
        raise InputError(f"{monomers} are not monomers of a mixture; count them from 0")
    return sum(1 << int(monomer) for monomer in chosen)


def packing(sites: Sequence[Site]) -> dict[str, Any]:
    dimensions = {len(site.position) for site in sites}
    if len(dimensions) != 1 or max(dimensions) > 3:
        raise InputError("give one site or more, all with one, two or three coordinates")
    rows = [_c.km_phase_site(tuple(site.position), *site[1:]) for site in sites]
    return {
        "sites": listed(_c.km_phase_site, rows),
        "site_count": len(rows),
        "dimension": dimensions.pop(),
    }


def solve_phase(
    mixture: Mixture,
    name: str | None = None,
    *,
    sites: Sequence[Site] | None = None,
    field_path: AnyPath | None = None,
    group: str | None = None,
    cell: ArrayLike | None = None,
    core: int | Iterable[int] = (),
    shell: int | Iterable[int] = (),
    partner: int | Iterable[int] = (),
    accuracy: float | None = None,
    contrast: ArrayLike | None = None,
    precision: Precision = "double",
    memory: int | None = None,
    output_prefix: AnyPath | None = None,
    device: Device = "auto",
) -> Phase:
    """Chooses the group, cell, mesh and contour step, and converges to `accuracy` (1e-5 kT).

    Give the phase's name, or the `sites` of a packing with their `group` and perhaps the parameters
    of a `cell` of its shape, or a PSCF file of w. `core`, `shell` and `partner` are the monomers of
    the domains. `contrast` holds each monomer's scattering length density, for the peaks. Files are
    written only with an `output_prefix`. A field that melts or turns into another phase raises
    ConvergenceError.
    """
    context = context_of(device)
    given = options(
        _c.km_phase_options,
        name=name,
        field_path=field_path,
        group=group,
        core=monomer_set(core),
        shell=monomer_set(shell),
        partner=monomer_set(partner),
        accuracy=accuracy,
        precision=choose(_c.km_precision, precision),
        memory=memory,
        output_prefix=output_prefix,
        **({} if sites is None else packing(sites)),
    )
    for key, values in (("cell", cell), ("contrast", contrast)):
        if values is not None:
            array = kept(shaped(key, values, None))
            fill(given, **{key: array, f"{key}_count": len(array)})
    solver = Solver.__new__(Solver)

    def solve(json_path: Path) -> None:
        phase = context._create(
            _c.km_phase_solve, mixture._handle, fill(given, json_path=json_path)
        )
        solver._take(
            context,
            Handle(_c.km_phase_solver(phase), None, phase),
            mixture,
            mesh_sizes(_c.km_phase_mesh(phase)),
            decode(_c.km_group_name(_c.km_phase_group(phase))),
        )

    return Phase(through_json(solve), solver)
