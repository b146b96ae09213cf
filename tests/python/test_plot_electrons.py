"""Pictures of DFT results."""

import numpy as np
import pytest

from kmatter import plot

CORNERS = [(0, 0, "gG"), (1, 0.5, "X"), (2, 0.5, "K"), (3, 1.2, "$L")]
BANDS = {
    "job": "dft",
    "n_spins": 1,
    "n_electrons": 2,
    "highest_occupied_ev": 4.8,
    "eigenvalues_ev": [[5, 7], [3, 6], [2, 8], [4, 9]],
    "path": {
        "distance_2pi_alat": [0, 0.5, 0.5, 1.2],
        "corners": [{"index": i, "distance_2pi_alat": x, "label": name} for i, x, name in CORNERS],
    },
}
DOS = {
    "job": "dft",
    "fermi_ev": 2,
    "dos": {"energy_ev": [1, 2, 3], "states_per_ev": [1, 2, 0], "states_per_ev_down": [0, 1, 3]},
}


def test_bands_start_from_the_valence_top_and_break_where_the_path_jumps():
    axes, side = plot.draw(BANDS, window=(-4, 3), dos=DOS).axes
    np.testing.assert_equal(axes.lines[0].get_ydata(), [0, -2, np.nan, -3, -1])
    assert [label.get_text() for label in axes.get_xticklabels()] == ["Γ", "X|K", r"\$L"]
    assert axes.get_ylabel() == r"$E - E_\mathrm{VBM}$ (eV)"
    assert axes.get_ylim() == side.get_ylim() == (-4, 3)
    np.testing.assert_equal(side.lines[0].get_ydata(), [-4, -3, -2])


def test_the_second_spin_points_down():
    up, down, _ = plot.draw(DOS).axes[0].lines
    np.testing.assert_equal(up.get_xydata(), [(-1, 1), (0, 2), (1, 0)])
    np.testing.assert_equal(down.get_ydata(), [0, -1, -3])
    with pytest.raises(plot.PlotError, match="lower end first"):
        plot.draw(DOS, window=(1, -1))


def test_a_work_function_is_marked_in_the_vacuum():
    average = {
        "axis": 3,
        "position_bohr": [0, 5, 10],
        "density_e_bohr3": [0.03, 0, 0.03],
        "electrostatic_ev": [-9, 6, -9],
        "total_potential_ev": [-20, 5, -20],
    }
    data = {"fermi_ev": 2, "work_function_ev": 4, "planar_average": average}
    axes = plot.draw(data).axes[0]
    np.testing.assert_equal(axes.lines[0].get_ydata(), [-11, 4, -11])
    assert (axes.texts[0].xy, axes.texts[1].get_text()) == ((5, 4), "$W$ = 4.00 eV")


def test_a_relaxation_shows_what_it_relaxes():
    steps = [
        {"enthalpy_ry": energy, "force_error_ry_bohr": force, "stress_error_kbar": 0}
        for energy, force in ((-1.0, 0.1), (-1.002, 0.001))
    ]
    energy, force = plot.draw({"job": "dft", "steps": steps}).axes
    np.testing.assert_allclose(energy.lines[0].get_ydata(), [2, 0])
    assert (force.get_yscale(), list(force.lines[0].get_ydata())) == ("log", [0.1, 0.001])
