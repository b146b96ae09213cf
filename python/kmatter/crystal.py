"""Cells, and fields on their meshes (docs/conventions.md)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from kmatter import _c
from kmatter._calls import decode
from kmatter._convert import (
    AnyPath,
    Reals,
    choose,
    copied,
    fill,
    mesh_sizes,
    mesh_struct,
    options,
    pointer,
    shaped,
    text,
    word,
)
from kmatter.context import host
from kmatter.errors import InputError
from kmatter.result import Plottable

FieldFormat = Literal["basis", "rgrid", "kgrid", "vtk"]
FORMATS: dict[str, FieldFormat] = {".bf": "basis", ".kf": "kgrid", ".vtk": "vtk"}


@dataclass(frozen=True, init=False)
class Cell:
    """A lattice by PSCF's name, with its lengths and its angles in radians: Cell("cubic", 3.9).

    "hexagonal" is the plane lattice with one parameter, and the solid one with two.
    """

    lattice: str
    parameters: tuple[float, ...]

    def __init__(self, lattice: str, *parameters: float) -> None:
        object.__setattr__(self, "lattice", str(lattice).lower())
        object.__setattr__(self, "parameters", tuple(map(float, parameters)))
        self._struct()

    @property
    def dimension(self) -> int:
        return int(_c.km_lattice_dimension(self._struct().lattice))

    @property
    def vectors(self) -> Reals:
        """The Cartesian lattice vectors, as rows."""
        context, vectors = host(), np.empty((3, 3))
        context._call(_c.km_cell_vectors, context._handle, self._struct(), pointer(vectors))
        return vectors[: self.dimension, : self.dimension]

    def _struct(self) -> _c.km_cell:
        is_plane = self.lattice == "hexagonal" and len(self.parameters) == 1
        lattice = choose(_c.km_lattice, "hexagonal-2d" if is_plane else self.lattice)
        count = _c.km_lattice_parameter_count(lattice)
        if len(self.parameters) != count:
            raise InputError(
                f"the cell has {len(self.parameters)} parameters; give {count} for {word(lattice)}"
            )
        return _c.km_cell(lattice, self.parameters)

    @classmethod
    def _of(cls, cell: _c.km_cell) -> "Cell":
        count = _c.km_lattice_parameter_count(cell.lattice)
        return cls(decode(_c.km_lattice_name(cell.lattice)), *cell.parameters[:count])


class Field(Plottable):
    """Values on a mesh in a cell, as [monomer, *mesh]. `group` is PSCF's name of a space group."""

    def __init__(self, values: ArrayLike, cell: Cell, group: str | None = None) -> None:
        self.values: Reals = shaped("the field", values, *[None] * (1 + cell.dimension))
        self.cell = cell
        self.group = group

    @property
    def mesh(self) -> tuple[int, ...]:
        return tuple(self.values.shape[1:])

    @property
    def data(self) -> dict[str, Any]:
        return {
            "job": "field",
            "values": self.values,
            "edges": self.cell.vectors,
            "lattice": self.cell.lattice,
            "cell": list(self.cell.parameters),
            "group": self.group,
        }

    def write(self, path: AnyPath, format: FieldFormat | None = None) -> None:
        """By default a name that ends in .bf, .kf or .vtk has that format, and any other an r-grid.

        A basis file needs a group, and holds the part of the field that has its symmetry.
        """
        values = shaped("the field", self.values, *[None] * (1 + self.cell.dimension))
        field = fill(
            _c.km_field(),
            cell=self.cell._struct(),
            mesh=mesh_struct(values.shape[1:]),
            group=self.group,
            columns=len(values),
            values=pointer(values),
        )
        kind = choose(_c.km_field_format, format or FORMATS.get(Path(path).suffix.lower(), "rgrid"))
        context = host()
        context._call(_c.km_field_write, context._handle, text(path), kind, field)

    def __repr__(self) -> str:
        return f"<kmatter.Field of shape {self.values.shape} in {self.cell}, group {self.group}>"


def read_field(path: AnyPath, mesh: int | Sequence[int] | None = None) -> Field:
    """Reads a basis, r-grid or k-grid file of PSCF's.

    A basis file is put on `mesh`, or by default on the mesh that its stars come from.
    """
    context = host()
    given = options(
        _c.km_field_options,
        mesh=None if mesh is None else mesh_struct(mesh),
        on_warning=context._warner(_c.km_field_options),
    )
    handle = context._create(_c.km_field_read, text(path), given)
    field = handle._as_parameter_.contents
    values = copied(field.values, field.columns, *mesh_sizes(field.mesh))
    return Field(values, Cell._of(field.cell), field.group and decode(field.group))
