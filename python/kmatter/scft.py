"""Self-consistent field theory of a mixture in a periodic cell (docs/conventions.md)."""

import ctypes
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from kmatter import _c
from kmatter._calls import Handle
from kmatter._convert import (
    Precision,
    Reals,
    choose,
    kept,
    listed,
    mesh_sizes,
    mesh_struct,
    options,
    pointer,
    shaped,
    text,
)
from kmatter.context import Context, Device, context_of
from kmatter.crystal import Cell, Field
from kmatter.errors import InputError
from kmatter.mixture import Mixture, parse_parameter
from kmatter.result import Result, leaving

ENERGIES = {
    "fHelmholtz": _c.km_scft_quantity.HELMHOLTZ,
    "pressure": _c.km_scft_quantity.PRESSURE,
    "fIdeal": _c.km_scft_quantity.IDEAL,
    "fInter": _c.km_scft_quantity.INTERACTION,
    "fExt": _c.km_scft_quantity.EXTERNAL,
}


def order_keys(order: int) -> dict[str, Any]:
    """The keys of a result that tell whether it is the uniform melt."""
    is_uniform = order != _c.km_order.PATTERNED
    return {
        "phase": "dis" if is_uniform else None,
        "past_spinodal": order == _c.km_order.PAST_SPINODAL if is_uniform else None,
    }


def field_maker(
    context: Context, basis: Handle | None, values: Reals, mesh: tuple[int, ...], *place: Any
) -> Callable[[], Field]:
    """A function that gives Field(grids, *place). With a basis, the values are its coefficients."""
    if basis is None:
        return functools.partial(Field, values, *place)

    def expand() -> Field:
        grids = np.empty((len(values), *mesh))
        for column, grid in zip(values, grids, strict=True):
            context._call(_c.km_basis_to_grid, basis, pointer(column), pointer(grid))
        return Field(grids, *place)

    return expand


class State(Result):
    """A solution as it stood when it was taken. Energies are in kT for each monomer volume."""

    def __init__(self, data: dict[str, Any], *makers: Callable[[], Field]) -> None:
        super().__init__(data)
        self.cell = Cell(data["lattice"], *data["cell"])
        self.free_energy: float = data["fHelmholtz"]
        self.pressure: float = data["pressure"]
        self.phi: Reals = np.array(data["phi"])
        """Of each polymer, then of each solvent; so is mu."""
        self.mu: Reals = np.array(data["mu"])
        self.stress: Reals = np.array(data["stress"])
        self._makers = makers
        """They make w and the density."""

    @functools.cached_property
    def w(self) -> Field:
        return self._makers[0]()

    @functools.cached_property
    def density(self) -> Field:
        return self._makers[1]()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "w": self.w, "density": self.density, "_makers": None}

    @property
    def data(self) -> dict[str, Any]:
        return {**self._data, "field": self.density.data}

    def __repr__(self) -> str:
        return f"<kmatter.{type(self).__name__}: free energy {self.free_energy:.8g} in {self.cell}>"


class Sweep(Result):
    """The states of a sweep. A key of theirs, or a swept parameter, gives an array over them."""

    def __getitem__(self, key: str) -> Any:
        if key in self._data:
            return self._data[key]
        return np.array([(state | state["parameters"])[key] for state in self._data["states"]])

    def __len__(self) -> int:
        return len(self._data["states"])


_CONTOUR_TOLERANCE = 1e-9


def solver_options(
    ds: float | None,
    contour_tolerance: float | None,
    precision: Precision,
    memory: int | None = None,
) -> _c.km_scft_options:
    if ds is None and contour_tolerance is None:
        contour_tolerance = _CONTOUR_TOLERANCE
    return options(
        _c.km_scft_options,
        ds=ds,
        contour_tolerance=contour_tolerance,
        precision=choose(_c.km_precision, precision),
        memory=memory,
    )


@dataclass(frozen=True, kw_only=True)
class Iteration:
    """How to iterate. None takes the default of km_iterate_options in kmatter/scft.h."""

    epsilon: float | None = None
    max_iterations: int | None = None
    max_history: int | None = None
    norm: Literal["relative", "euclidean", "rms", "max"] = "relative"
    norm_form: Literal["basis", "grid"] = "basis"
    flexible: bool | Sequence[bool] = True
    """Whether the cell relaxes, or which of its parameters do."""
    scale_stress: float | None = None
    accelerate: bool = True
    lambda_: float | None = None
    ramp: float | None = None
    on_iteration: Callable[[int, float], object] | None = None
    """Gets the number and the error of each step."""

    def _struct(self, context: Context, count: int) -> _c.km_iterate_options:
        """The library's options, for a cell with `count` parameters."""
        flexible = (
            (self.flexible,) * count if isinstance(self.flexible, int) else tuple(self.flexible)
        )
        if len(flexible) != count:
            raise InputError(f"flexible has {len(flexible)} entries; give {count}, as the cell has")
        observer = context._observer(_c.km_iterate_options, "on_iteration", self.on_iteration)
        converted = {
            "norm": choose(_c.km_error_norm, self.norm),
            "norm_form": choose(_c.km_field_form, self.norm_form),
            "flexible": flexible,
            "on_iteration": observer,
        }
        return options(_c.km_iterate_options, **vars(self) | converted)


class Solver:
    """The field, the cell and the propagators of one mixture, of which it keeps a copy.

    `w` starts as zero. With a group, all fields have its symmetry. `memory` bounds the bytes on the
    device. Parameters are read and set as a Mixture's are, with "cell_param 0" besides, and a
    film's "chi_bottom 0" and "chi_top 0".

    With `ds` alone, chains are solved in PSCF's steps. Otherwise they are solved by a series, which
    errs in the free energy by at most `contour_tolerance`, 1e-9 kT a chain by default. Rounding
    can add to that in a very strong field, and a state's "contour_error" then says so.
    """

    def __init__(
        self,
        mixture: Mixture,
        mesh: int | Sequence[int],
        cell: Cell,
        group: str | None = None,
        *,
        ds: float | None = None,
        contour_tolerance: float | None = None,
        precision: Precision = "double",
        memory: int | None = None,
        device: Device = "cpu",
    ) -> None:
        context, grid, basis = context_of(device), mesh_struct(mesh), None
        if group is not None:
            symmetry = context._create(_c.km_group_create, grid.dimension, text(group))
            basis = context._create(_c.km_basis_create, symmetry, grid, cell._struct())
        given = solver_options(ds, contour_tolerance, precision, memory)
        handle = context._create(
            _c.km_scft_create, mixture._handle, grid, cell._struct(), basis, given, needs=basis
        )
        self._take(context, handle, mixture, group)

    def _take(self, context: Context, handle: Handle, mixture: Mixture, group: str | None) -> None:
        self.context, self.group, self._handle = context, group, handle
        self._lattice, self._parameters = self.cell.lattice, len(self.cell.parameters)
        self._monomers = mixture.monomers
        self._species = mixture.polymers + mixture.solvents
        self._blocks = mixture._count(_c.km_mixture_count.BLOCKS)

    def _call(self, function: Any, *arguments: Any) -> None:
        self.context._call_briefly(function, self._handle, *arguments)

    def _array(self, shape: tuple[int, ...], function: Any, *arguments: Any) -> Reals:
        values = np.empty(shape)
        self._call(function, *arguments, pointer(values))
        return values

    def _parameter(self, name: str) -> _c.km_parameter:
        if cell := re.fullmatch(r"\s*cell_param\s+(\d{1,4})\s*", name, re.IGNORECASE):
            return _c.km_parameter(_c.km_parameter_kind.CELL, (int(cell[1]), 0))
        if wall := re.fullmatch(r"\s*(chi_bottom|chi_top)\s+(\d{1,4})\s*", name, re.IGNORECASE):
            return _c.km_parameter(_c.km_parameter_kind[wall[1].upper()], (int(wall[2]), 0))
        return parse_parameter(self.context, name)

    def __getitem__(self, name: str) -> float:
        parameter = self._parameter(name)
        return float(self.context._get(ctypes.c_double, _c.km_scft_get, self._handle, parameter))

    def __setitem__(self, name: str, value: float) -> None:
        self._call(_c.km_scft_set, self._parameter(name), value)

    @property
    def mesh(self) -> tuple[int, ...]:
        return mesh_sizes(_c.km_scft_mesh(self._handle))

    @property
    def ds(self) -> float:
        return float(_c.km_scft_contour_step(self._handle))

    @property
    def _basis(self) -> Handle | None:
        basis = _c.km_scft_basis(self._handle)
        return Handle(basis, None, self._handle) if basis else None

    def hold_accuracy(self, accuracy: float | None) -> None:
        """Lets `iterate` and `sweep` refine the mesh and ds, to this many kT for each chain.

        None keeps them as they are.
        """
        self._call(_c.km_scft_hold_errors, (accuracy or 0) / 2, (accuracy or 0) / 2)

    @property
    def cell(self) -> Cell:
        return Cell._of(_c.km_scft_cell(self._handle))

    @cell.setter
    def cell(self, cell: Cell) -> None:
        self._call(_c.km_scft_set_cell, cell._struct())

    def _field(self, function: Any) -> Reals:
        return self._array((self._monomers, *self.mesh), function, _c.km_field_form.GRID)

    @property
    def w(self) -> Reals:
        """The field, as [monomer, *mesh]. This is a copy, and read-only; assign to change it."""
        values = self._field(_c.km_scft_get_w)
        values.flags.writeable = False
        return values

    @w.setter
    def w(self, values: ArrayLike) -> None:
        grid = shaped("w", values, self._monomers, *self.mesh)
        self._call(_c.km_scft_set_w, _c.km_field_form.GRID, pointer(grid))

    @property
    def mask(self) -> Reals:
        """The total density to reach, as [*mesh]. Assign to change it, or None to remove it."""
        return self._array(self.mesh, _c.km_scft_get_mask, _c.km_field_form.GRID)

    @mask.setter
    def mask(self, values: ArrayLike | None) -> None:
        grid = None if values is None else shaped("mask", values, *self.mesh)
        self._call(_c.km_scft_set_mask, _c.km_field_form.GRID, pointer(grid))

    @property
    def external(self) -> Reals:
        """The external fields h, as [monomer, *mesh]. Assign as to the mask."""
        return self._field(_c.km_scft_get_external)

    @external.setter
    def external(self, values: ArrayLike | None) -> None:
        grid = None if values is None else shaped("external", values, self._monomers, *self.mesh)
        self._call(_c.km_scft_set_external, _c.km_field_form.GRID, pointer(grid))

    def set_film(
        self,
        *,
        normal: int = 0,
        interface_thickness: float | None = None,
        excluded_thickness: float | None = None,
        chi_bottom: ArrayLike | None = None,
        chi_top: ArrayLike | None = None,
        bulk_free_energy: float | None = None,
    ) -> None:
        """Puts the liquid between walls (docs/films.md). A bulk free energy frees the thickness."""
        walls = {
            name: kept(shaped(name, chi, self._monomers))
            for name, chi in (("chi_bottom", chi_bottom), ("chi_top", chi_top))
            if chi is not None
        }
        film = options(
            _c.km_film_options,
            normal=normal,
            interface_thickness=interface_thickness,
            excluded_thickness=excluded_thickness,
            relaxes=bulk_free_energy is not None,
            bulk_free_energy=bulk_free_energy,
            **walls,
        )
        self._call(_c.km_scft_set_film, film)

    def density(self) -> Reals:
        """Each monomer's volume fraction in the present field, as [monomer, *mesh]."""
        return self._field(_c.km_scft_get_c)

    def block_density(self) -> Reals:
        """The volume fraction of each block of each polymer, then of each solvent."""
        return self._array((self._blocks, *self.mesh), _c.km_scft_get_block_c)

    def propagator(self, polymer: int, block: int, direction: int = 0) -> Reals:
        """All slices of one propagator, as [slice, *mesh]."""
        count = self.context._get(
            ctypes.c_int64, _c.km_scft_get_slice_count, self._handle, polymer, block
        )
        where = (polymer, block, direction, 0, count)
        return self._array((count, *self.mesh), _c.km_scft_get_propagator, *where)

    def _statistic(self, statistic: _c.km_scft_statistic) -> float:
        return float(_c.km_scft_statistic_value(self._handle, statistic))

    def _thermodynamics(self) -> dict[str, Any]:
        cell = _c.km_scft_cell(self._handle).parameters[: self._parameters]
        phi = np.empty(self._species)
        mu = self._array(phi.shape, _c.km_scft_get_species, pointer(phi))
        return {
            key: self.context._get(ctypes.c_double, _c.km_scft_get_quantity, self._handle, quantity)
            for key, quantity in ENERGIES.items()
        } | {
            "cell": cell,
            "phi": phi.tolist(),
            "mu": mu.tolist(),
            "stress": self._array((len(cell),), _c.km_scft_get_stress).tolist(),
            "iterations": int(self._statistic(_c.km_scft_statistic.ITERATIONS)),
            "error": self._statistic(_c.km_scft_statistic.ERROR),
        }

    def _quality(self) -> dict[str, Any]:
        """Returns the keys of a result that exist only once a state has converged."""
        mesh_error = ctypes.c_double()
        contour_error = self.context._get(
            ctypes.c_double, _c.km_scft_get_errors, self._handle, mesh_error
        )
        order = self.context._get(ctypes.c_int, _c.km_scft_get_order, self._handle)
        return order_keys(order) | {
            "mesh_error": mesh_error.value,
            "contour_error": contour_error,
            "mesh": list(self.mesh),
            "ds": self.ds,
        }

    def _header(self) -> dict[str, Any]:
        return {
            "job": "scft",
            "device": self.context.device,
            "solve_seconds": self._statistic(_c.km_scft_statistic.SECONDS),
            "lattice": self._lattice,
            "mesh": list(self.mesh),
            "group": self.group,
        }

    def _snapshots(self) -> list[Callable[[], Field]]:
        """Copies the coefficients of w and c now. They are put on the mesh only when asked for."""
        basis, mesh = self._basis, self.mesh
        form = _c.km_field_form.GRID if basis is None else _c.km_field_form.BASIS
        shape = (self._monomers, *(mesh if basis is None else [_c.km_basis_count(basis)]))
        fields = (self._array(shape, own, form) for own in (_c.km_scft_get_w, _c.km_scft_get_c))
        place = (mesh, self.cell, self.group)
        return [field_maker(self.context, basis, own, *place) for own in fields]

    def _state(self, data: dict[str, Any]) -> State:
        return State(data | self._header(), *self._snapshots())

    def state(self) -> State:
        """The thermodynamics and the fields as they are now, converged or not."""
        return self._state(self._thermodynamics())

    def _iteration(self, given: Iteration | None) -> _c.km_iterate_options:
        return (given or Iteration())._struct(self.context, self._parameters)

    def iterate(self, iteration: Iteration | None = None) -> State:
        """Converges the field and the cell. After a failure the solver holds its best state."""
        self.context._call(_c.km_scft_iterate, self._handle, self._iteration(iteration))
        return self._state(self._quality() | self._thermodynamics())

    def sweep(
        self,
        targets: Mapping[str, float],
        steps: int,
        iteration: Iteration | None = None,
        *,
        on_state: Callable[[State], object] | None = None,
    ) -> Sweep:
        """Moves parameters along a straight line to their targets, as in {"chi 0 1": 30}.

        The result has no fields; `on_state` gets each converged state with its own.
        """
        if not targets:
            raise InputError('the sweep has no targets; give some, as in {"chi 0 1": 30}')
        states: list[dict[str, Any]] = []

        def record(_index: int, s: float, converged: bool) -> None:
            if converged:
                parameters = {name: self[name] for name in targets}
                place = {"s": s, "parameters": parameters}
                states.append(self._quality() | self._thermodynamics() | place)
                if on_state is not None:
                    on_state(self._state(states[-1]))

        def result() -> Sweep:
            return Sweep(self._header() | {"states": states})

        given = options(
            _c.km_sweep_options,
            steps=steps,
            count=len(targets),
            parameters=listed(_c.km_parameter, [self._parameter(name) for name in targets]),
            changes=kept(np.array([end - self[name] for name, end in targets.items()], float)),
            on_result=self.context._observer(_c.km_sweep_options, "on_result", record),
        )
        with leaving(result):
            self.context._call(_c.km_scft_sweep, self._handle, given, self._iteration(iteration))
        return result()
