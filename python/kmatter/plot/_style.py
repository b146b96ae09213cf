"""What all pictures share: type, colours, names and the figure itself."""

import io
from collections.abc import Mapping
from typing import Any

from cycler import cycler
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

Data = Mapping[str, Any]
Window = tuple[float, float]

INK = "#1a1a1a"
FAINT = "#8c8c8c"
# Okabe and Ito's palette, whose colours stay apart in the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
DENSITY_COLOURS = "viridis"
LENGTH_UNIT = "input units"

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "legend.fontsize": 8,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "text.usetex": False,
    "text.parse_math": True,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": True,
    "axes.formatter.limits": (-4, 5),
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "xtick.major.width": 0.7,
    "ytick.major.width": 0.7,
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "kmatter",  # the same picture gives the same file
}


class PlotError(ValueError):
    """The data cannot be drawn as asked. The message says why, and what to do."""


class Picture(Figure):
    """A figure that a notebook shows without pyplot, whose global list would keep it alive."""

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        with rc_context(STYLE):
            self.savefig(stream, format="png", dpi=130)
        return stream.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches."""
    layout = ConstrainedLayoutEngine(wspace=0.05, hspace=0.04)
    return Picture(figsize=(width, height), layout=layout, facecolor="white")


def new_panels(
    count: int, most_columns: int, size: tuple[float, float], margin: tuple[float, float] = (0, 0)
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes of about `size` inches each, in rows that are evenly filled."""
    rows = -(-count // most_columns)
    columns = -(-count // rows)
    figure = new_figure(columns * size[0] + margin[0], rows * size[1] + margin[1])
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def plain(text: object) -> str:
    """Text from a file or a user, so that matplotlib shows it as it stands."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return shown.replace("$", r"\$")


def colour(index: int) -> str:
    """The colour of a monomer or a curve."""
    return COLOURS[index % len(COLOURS)]


def monomer_name(index: int) -> str:
    """A, B, C and so on, as on the command line; numbers after Z."""
    return chr(ord("A") + index) if index < 26 else str(index)


def subscript(symbol: str, name: str) -> str:
    """Mathtext for a symbol with an upright subscript."""
    return rf"${symbol}_\mathrm{{{name}}}$"


def miller(indices: Any, brackets: tuple[str, str] = ("", "")) -> str:
    """Mathtext for Miller indices, with a bar over each negative one."""
    whole = [round(index) for index in indices]
    joint = r"\;" if max(map(abs, whole)) > 9 else ""
    text = joint.join(rf"\overline{{{-index}}}" if index < 0 else str(index) for index in whole)
    return f"${brackets[0]}{text}{brackets[1]}$"


_SYMBOLS = {
    "f": "$f$",
    "chiN": r"$\chi N$",
    "fA": subscript("f", "A"),
    "fB": subscript("f", "B"),
    "fC": subscript("f", "C"),
}


def parameter_label(name: str, unit: str = LENGTH_UNIT) -> str:
    """The label of an axis that is named after a sweep parameter, such as "chi 0 1"."""
    kind, *indices = name.split() or [""]
    if not indices or not all(index.isdecimal() for index in indices):
        return _SYMBOLS.get(name, plain(name))
    first, last = int(indices[0]), int(indices[-1])
    labels = {
        "chi": subscript(r"\chi", monomer_name(min(first, last)) + monomer_name(max(first, last))),
        "kuhn": f"{subscript('b', monomer_name(first))} ({plain(unit)})",
        "block": f"$N$ of block {last}, polymer {first}",
        "phi_polymer": rf"fraction $\phi$ of polymer {first}",
        "phi_solvent": rf"fraction $\phi$ of solvent {first}",
        "mu_polymer": rf"$\mu$ of polymer {first} ($k_\mathrm{{B}}T$)",
        "mu_solvent": rf"$\mu$ of solvent {first} ($k_\mathrm{{B}}T$)",
        "solvent_size": f"size of solvent {first} (monomers)",
        "cell_param": f"cell parameter {first} ({plain(unit)})",
    }
    return labels.get(kind, plain(name))
