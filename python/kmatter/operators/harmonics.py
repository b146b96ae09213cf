"""Generalized spherical harmonics (kmatter/harmonics.h)."""

from typing import Literal

import numpy as np

from kmatter import _c
from kmatter._convert import Precision, choose, options, word
from kmatter._library import Function
from kmatter.operators._place import Lease, Place, Plan
from kmatter.operators._view import Array


def set_length(degree: int) -> int:
    """KM_COEFFICIENTS_REALS of kmatter/coefficients.h."""
    return 2 * ((degree + 1) * (2 * degree * (degree + 2) + 3) // 3)


class Harmonics(Plan):
    """Between orientations and sets of coefficients C[l,m,n], up to a degree.

    A set is `length` reals, as kmatter/coefficients.h lays them out. Angles are [..., 3]: Bunge's,
    in radians. `orientations` is about how many there will be, and only guides the method.
    """

    def __init__(
        self,
        degree: int,
        *,
        precision: Precision = "double",
        method: Literal["auto", "direct", "grid"] = "auto",
        tolerance: float | None = None,
        orientations: int | None = None,
        like: Array | None = None,
        threads: int | None = None,
    ) -> None:
        given = options(
            _c.km_harmonics_options,
            precision=choose(_c.km_precision, precision),
            method=choose(_c.km_harmonics_method, method),
            tolerance=tolerance,
            orientations=orientations,
        )
        self.degree, self.length = degree, set_length(degree)
        self._dtype = np.float32 if given.precision == _c.km_precision.SINGLE else np.float64
        self._place = Place(like, threads)
        self._handle = self._place.context._create(_c.km_harmonics_create, degree, given)

    @property
    def method(self) -> str:
        return word(_c.km_harmonics_method(_c.km_harmonics_chosen_method(self._handle)))

    def get(self, coefficients: Array, l: int, m: int, n: int) -> complex:  # noqa: E741
        value = _c.km_complex()
        with Lease(self._place) as lease:
            buffer = lease.read("coefficients", coefficients, self._dtype, self.length)
            self._call(_c.km_harmonics_get, buffer, 0, l, m, n, value)
        return complex(value.re, value.im)

    def set(self, coefficients: Array, l: int, m: int, n: int, value: complex) -> None:  # noqa: E741
        """It sets C[l,-m,-n] too."""
        with Lease(self._place) as lease:
            _, buffer = lease.write(coefficients, self._dtype, self.length)
            self._call(
                _c.km_harmonics_set, buffer, 0, l, m, n, _c.km_complex(value.real, value.imag)
            )

    def add(self, factor: float, source: Array, target: Array) -> None:
        """target += factor source, for sets as [..., length]."""
        with Lease(self._place) as lease:
            count, shape, buffer = lease.rows("source", source, self._dtype, self.length)
            _, result = lease.write(target, self._dtype, *shape, self.length)
            self._call(_c.km_harmonics_add, count, factor, buffer, result)

    def scale(self, factor: float, sets: Array) -> None:
        with Lease(self._place) as lease:
            count, shape, _ = lease.rows("sets", sets, self._dtype, self.length)
            _, result = lease.write(sets, self._dtype, *shape, self.length)
            self._call(_c.km_harmonics_scale, count, factor, result)

    def _weighted(
        self, lease: Lease, name: str, rows: Array, width: int, weights: Array | None
    ) -> tuple[int, object, object]:
        count, shape, buffer = lease.rows(name, rows, self._dtype, width)
        return count, buffer, lease.read("weights", weights, self._dtype, *shape)

    def _total(
        self,
        lease: Lease,
        function: Function,
        given: tuple[object, ...],
        mean: bool,
        out: Array | None,
    ) -> Array:
        out, result = lease.write(out, self._dtype, self.length)
        self._call(function, *given, _c.km_harmonics_total["MEAN" if mean else "SUM"], result)
        return out

    def sum(
        self,
        sets: Array,
        weights: Array | None = None,
        *,
        mean: bool = False,
        out: Array | None = None,
    ) -> Array:
        """One set from many, added up in double precision."""
        with Lease(self._place) as lease:
            given = self._weighted(lease, "sets", sets, self.length, weights)
            return self._total(lease, _c.km_harmonics_sum, given, mean, out)

    def analyse(
        self,
        angles: Array,
        weights: Array | None = None,
        *,
        mean: bool = False,
        out: Array | None = None,
    ) -> Array:
        """C[l,m,n] = (2 l + 1) x the weighted sum, or mean, of conj T[l,m,n]."""
        with Lease(self._place) as lease:
            given = self._weighted(lease, "angles", angles, 3, weights)
            return self._total(lease, _c.km_harmonics_analyse, given, mean, out)

    def begin(self) -> None:
        """Starts an analysis in chunks: accumulate each, then collect."""
        self._call(_c.km_harmonics_begin)

    def accumulate(self, angles: Array, weights: Array | None = None) -> None:
        with Lease(self._place) as lease:
            given = self._weighted(lease, "angles", angles, 3, weights)
            self._call(_c.km_harmonics_accumulate, *given)

    def collect(self, *, mean: bool = False, out: Array | None = None) -> Array:
        with Lease(self._place) as lease:
            return self._total(lease, _c.km_harmonics_collect, (), mean, out)

    def synthesise(self, coefficients: Array, angles: Array, out: Array | None = None) -> Array:
        """The sum of C[l,m,n] T[l,m,n] at each orientation."""
        self.load(coefficients)
        return self.evaluate(angles, out)

    def load(self, coefficients: Array) -> None:
        """Starts a synthesis in chunks: evaluate each."""
        with Lease(self._place) as lease:
            buffer = lease.read("coefficients", coefficients, self._dtype, self.length)
            self._call(_c.km_harmonics_load, buffer)

    def evaluate(self, angles: Array, out: Array | None = None) -> Array:
        with Lease(self._place) as lease:
            count, shape, buffer = lease.rows("angles", angles, self._dtype, 3)
            out, result = lease.write(out, self._dtype, *shape)
            self._call(_c.km_harmonics_evaluate, count, buffer, result)
        return out
