"""The densities of a finite-difference run."""

from string import ascii_uppercase

import numpy as np
from matplotlib.figure import Figure

from ._style import LENGTH_UNIT, Data, new_panels, plain


def profile(data: Data, *, unit: str = LENGTH_UNIT) -> Figure:
    """Each monomer's volume fraction against the distance, or the radius."""
    domain = data["domain"]
    x = np.linspace(domain["xMin"], domain["xMax"], domain["nx"])
    figure, (axes,) = new_panels(1, 1, (4.6, 3.2))
    for index, density in enumerate(data["c"]):
        axes.plot(x, density, label=ascii_uppercase[index : index + 1] or str(index))
    name = "position $x$" if domain["mode"] == "planar" else "radius $r$"
    axes.set(xlabel=f"{name} ({plain(unit)})", ylabel="volume fraction", xlim=(x[0], x[-1]))
    axes.legend()
    return figure
