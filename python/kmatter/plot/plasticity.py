"""Stress-strain curves, r-values and yield loci of a deformed polycrystal."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ._style import COLOURS, FAINT, INK, Data, colour, new_figure, new_panels, plain

COMPONENTS = ("11", "22", "33", "23", "13", "12")
GUIDE: dict[str, Any] = {"color": FAINT, "linewidth": 0.5, "zorder": 0}
STRAIN = "von Mises strain"


def _material(data: Data) -> str:
    return plain(data.get("material", {}).get("name") or "")


def stress_strain(data: Data) -> Figure:
    """The von Mises stress, and the components that are not 0. Lines part the loads."""
    strain, label = np.asarray(data["equivalent_strain"], float), STRAIN
    if not np.ptp(strain) > 0:  # a rigid rotation
        strain, label = np.asarray(data["time"], float), "time (s)"
    stress = np.asarray(data["deviatoric_stress_MPa"], float)
    figure, (total, parts) = new_panels(2, 2, (3.3, 2.9), (0.5, 0))
    total.plot(strain, data["equivalent_stress_MPa"], color=INK)
    total.set(
        ylabel="von Mises stress (MPa)", ylim=(0, 1.08 * max(*data["equivalent_stress_MPa"], 1e-9))
    )
    total.text(0.96, 0.05, _material(data), transform=total.transAxes, ha="right")
    sizes = abs(stress).max(axis=0)
    for index in np.flatnonzero(sizes >= 0.03 * sizes.max()):
        # Dashes, as two components often coincide.
        parts.plot(
            strain,
            stress[:, index],
            color=colour(int(index)),
            label=f"$s_{{{COMPONENTS[index]}}}$",
            linestyle="--" if index % 3 == 1 else "-",
        )
    parts.axhline(0, **GUIDE)
    parts.set_ylabel("deviatoric stress (MPa)")
    parts.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.6)
    ends = np.cumsum([load["steps"] for load in data.get("loads", [])[:-1]], dtype=int)
    for axes in (total, parts):
        axes.set(xlabel=label, xlim=(strain[0], strain[-1]))
        for end in ends[ends < len(strain)][:20]:
            axes.axvline(strain[end], **GUIDE)
    return figure


def taylor_factor(data: Data) -> Figure:
    """How the texture hardens or softens the polycrystal as it evolves."""
    figure = new_figure(3.8, 2.9)
    axes = figure.add_subplot(xlabel=STRAIN, ylabel="Taylor factor $M$", title=_material(data))
    axes.plot(data["equivalent_strain"], np.array(data["taylor_factor"], float))
    axes.margins(x=0)
    return figure


def r_values(data: Data) -> Figure:
    """A sheet's r-value and flow stress, by the direction in which it is pulled."""
    values = data["r_values"]
    figure, panels = new_panels(2, 2, (3.2, 2.8))
    curves = (("r", "$r$-value"), ("equivalent_stress_MPa", "flow stress (MPa)"))
    for axes, (key, label) in zip(panels, curves, strict=True):
        axes.plot(values["angle_degrees"], np.array(values[key], float), marker="o", clip_on=False)
        axes.set(xlabel="angle from $x$ (°)", ylabel=label, xlim=(0, 90), xticks=range(0, 91, 15))
    panels[0].axhline(1, **GUIDE)
    panels[0].set_ylim(bottom=min(0, panels[0].get_ylim()[0]))
    return figure


def yield_locus(data: Data) -> Figure:
    """The stresses in the sheet's plane at which it flows."""
    points = np.asarray(data["yield_locus_MPa"], float)
    figure = new_figure(3.7, 3.6)
    axes = figure.add_subplot(
        aspect="equal",
        xlabel=r"$\sigma_{11}$ (MPa)",
        ylabel=r"$\sigma_{22}$ (MPa)",
        title=_material(data),
    )
    axes.plot(*np.vstack([points, points[:1]]).T, color=COLOURS[0], marker="o", markersize=2)
    axes.axhline(0, **GUIDE)
    axes.axvline(0, **GUIDE)
    reach = 1.1 * np.nanmax(abs(points))
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    return figure
