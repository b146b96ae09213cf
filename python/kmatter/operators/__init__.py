"""The five families of operators, on NumPy, CuPy and PyTorch arrays without a copy.

A plan takes its library, device and stream from the array `like`, by default NumPy's. Results are
arrays of that library, or go to `out`. An array of the wrong type, layout or device is refused.
docs/c-interface.md gives the formulas, and docs/python.md the rules about streams.
"""

from kmatter.operators.augmentation import Augmentation, Species, augmentation_sum
from kmatter.operators.harmonics import Harmonics
from kmatter.operators.matrix import (
    add_submatrix,
    column_dots,
    get_submatrix,
    hermiticity_error,
    scale_columns,
    scale_rows,
    set_submatrix,
)
from kmatter.operators.propagator import Propagator
from kmatter.operators.wave_list import WaveList

__all__ = [
    "Augmentation",
    "Harmonics",
    "Propagator",
    "Species",
    "WaveList",
    "add_submatrix",
    "augmentation_sum",
    "column_dots",
    "get_submatrix",
    "hermiticity_error",
    "scale_columns",
    "scale_rows",
    "set_submatrix",
]
