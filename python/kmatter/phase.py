"""Ordered phases by name, with no starting field (docs/phases.md)."""

import ctypes
import itertools
from collections.abc import Iterable, Sequence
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
    options,
    shaped,
)
from kmatter.context import Context, Device, context_of
from kmatter.errors import InputError
from kmatter.mixture import Mixture
from kmatter.scft import Solver, State

QUANTITIES = {
    "above_melt": _c.km_phase_quantity.ABOVE_MELT,
    "accuracy": _c.km_phase_quantity.ACCURACY,
    "mesh_error": _c.km_phase_quantity.MESH_ERROR,
    "contour_error": _c.km_phase_quantity.CONTOUR_ERROR,
    "ds": _c.km_phase_quantity.DS,
    "solve_seconds": _c.km_phase_quantity.SECONDS,
}


class Site(NamedTuple):
    """A sphere at fractions of the cell's edges, and through the group all its images."""

    position: Sequence[float]
    volume: float = 1
    is_partner: bool = False


class Phase(State):
    """A converged phase. Its `solver` can be swept on, at the accuracy that was asked for."""

    def __init__(self, context: Context, phase: Handle, mixture: Mixture) -> None:
        self.solver = Solver.__new__(Solver)
        self.solver._take(
            context,
            Handle(_c.km_phase_solver(phase), None, phase),
            mixture,
            decode(_c.km_group_name(_c.km_phase_group(phase))),
        )
        own = {
            key: _c.km_phase_quantity_value(phase, quantity) for key, quantity in QUANTITIES.items()
        }
        self.name = decode(_c.km_phase_found(phase))
        self.above_melt: float = own["above_melt"]
        """The free energy less the uniform melt's, in kT for each chain; so is the accuracy."""
        self.accuracy: float = own["accuracy"]
        self.peaks = peaks_of(phase)
        own |= {"phase": self.name, "peaks": self.peaks, "domains": domains_of(phase)}
        own["domain_monomer"] = min(own["domains"]["core"], default=None)
        data = self.solver._thermodynamics() | self.solver._header() | own
        super().__init__(data, *self.solver._snapshots())

    def __getstate__(self) -> dict[str, Any]:
        """A phase that is pickled leaves its solver behind."""
        return {key: value for key, value in super().__getstate__().items() if key != "solver"}


def peaks_of(phase: Handle) -> list[dict[str, Any]]:
    return [
        {
            "hkl": own.hkl[:],
            "q": own.q,
            "multiplicity": own.multiplicity,
            "intensity": own.intensity,
        }
        for own in _c.km_phase_peaks(phase)[: _c.km_phase_peak_count(phase)]
    ]


def domains_of(phase: Handle) -> dict[str, list[int]]:
    sets = {key: ctypes.c_uint64() for key in ("core", "shell", "partner")}
    _c.km_phase_domains(phase, *sets.values())
    return {
        key: [monomer for monomer in range(bits.value.bit_length()) if bits.value >> monomer & 1]
        for key, bits in sets.items()
    }


def phase_names() -> list[str]:
    return [
        decode(name) for name in itertools.takewhile(bool, map(_c.km_phase_name, itertools.count()))
    ]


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
    the domains. With no `core`, the choice with the lowest free energy is taken, and the result's
    "domains" says which. `contrast` holds each monomer's scattering length density, for the peaks.
    Files are written only with an `output_prefix`. A field that melts, turns into another phase or
    is not reached raises ConvergenceError.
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
    phase = Phase(context, context._create(_c.km_phase_solve, mixture._handle, given), mixture)
    phase.solver.hold_accuracy(given.accuracy)
    return phase
