"""Pictures of phase diagrams, from rows whose regions are known."""

import itertools

import numpy as np
import pytest
from matplotlib.path import Path

from kmatter import plot
from kmatter.plot._regions import trace


def row(y, *parts):
    """From cuts and names in turn. None is a gap, where two phases coexist."""
    spans = zip(parts[1::2], parts[::2], parts[2::2], strict=False)
    regions = [{"phase": name, "from": start, "to": end} for name, start, end in spans if name]
    return {"y": y, "from": parts[0], "to": parts[-1], "regions": regions}


def diagram(rows, names=("f", "chiN"), **more):
    x = {"name": names[0], "from": rows[0]["from"], "to": rows[0]["to"]}
    y = {"name": names[1], "from": rows[0]["y"], "to": rows[-1]["y"]}
    return {"job": "phases", "axes": {"x": x, "y": y, "triangle": False}, "rows": rows, **more}


def names_at(axes, *point):
    """Of the regions that are painted at a point."""
    return [
        patch.get_label()
        for patch in axes.patches
        if patch.get_fill()
        and any(Path(part).contains_point(point) for part in patch.get_path().to_polygons())
    ]


def test_regions_meet_at_their_triple_point_and_carry_their_names():
    rows = [
        row(10, 0, "dis", 0.5, "lam", 1),
        row(20, 0, "dis", 0.3, "hex", 0.6, "lam", 1),
        row(30, 0, "dis", 0.2, "bcc", 0.21, "hex", 0.7, "lam", 1),
    ]
    triple = {"x": 0.45, "y": 12, "phases": ["dis", "hex", "lam"]}
    (axes,) = plot.draw(diagram(rows, triple_points=[triple])).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("$f$", r"$\chi N$")
    assert names_at(axes, 0.45, 12.3) == ["hex"]
    assert names_at(axes, 0.44, 11.7) == ["dis"]
    assert sorted(text.get_text() for text in axes.texts) == ["bcc", "dis", "hex", "lam"]
    for text in axes.texts:  # bcc is too narrow for its name, so a line points to it
        assert names_at(axes, *getattr(text, "xy", text.get_position())) == [text.get_text()]


def test_a_blend_has_tie_lines_under_a_dome_that_ends_at_its_critical_point():
    def binodal(y):
        return 0.5 - 0.2 * (y - 2.3) ** 0.5, 0.5 + 0.2 * (y - 2.3) ** 0.5

    ties = [{"y": y, "coexistence": {"x": binodal(y)}} for y in (3, 4, 5)]
    rows = [row(y, 0, "dis", binodal(y)[0], None, binodal(y)[1], "dis", 1) for y in (3, 4, 5)]
    critical = [{"x": 0.5, "y": 2.3, "q": 0}]
    data = diagram([row(2, 0, "dis", 1), *rows], boundaries=ties, critical_points=critical)
    (axes,) = plot.draw(data).axes
    for y in (2.4, 2.7, 3.5, 4.5):
        assert names_at(axes, binodal(y)[0] - 0.015, y) == ["dis"]
        assert names_at(axes, binodal(y)[0] + 0.015, y) == ["dis + dis"]
    (lines,) = (lines for lines in axes.collections if lines.get_label() == "tie lines")
    np.testing.assert_allclose(lines.get_segments()[1], [(x, 4) for x in binodal(4)])


def test_a_triangle_puts_compositions_in_their_places():
    rows = [row(y, 0.1, "lam", 0.1 + (0.8 - y) / 2, "hex", 0.9 - y) for y in (0.1, 0.4, 0.7)]
    data = diagram(rows, ("fA", "fC"))
    data["axes"]["y"]["to"], data["axes"]["triangle"] = 0.8, True
    (axes,) = plot.draw(data).axes
    for height in (0.1, 0.6):  # fA = fB is the vertical through the apex
        assert (names_at(axes, 0.49, height), names_at(axes, 0.51, height)) == (["lam"], ["hex"])
    assert r"$f_\mathrm{B}$" in [text.get_text() for text in axes.texts]


def test_a_line_shows_a_users_names_as_they_stand():
    data = diagram([row(0, 0, r"$\nonsense$.bf", 0.4, "lam", 1)], ("cost in $ or $", ""))
    figure = plot.draw(data, title="$_{$")
    plot.save(figure, "line.svg")  # as mathtext, none of them would parse
    assert names_at(figure.axes[0], 0.39, 0.5) == [r"\$\nonsense\$.bf"]
    assert figure.axes[0].get_xlabel() == r"cost in \$ or \$"


@pytest.mark.parametrize("seed", range(30))
def test_any_rows_are_covered_without_holes_and_as_they_were_solved(seed):
    random = np.random.default_rng(seed)
    rows = []
    for y in range(4):
        names = random.choice(["dis", "lam", "hex", "bcc", ""], random.integers(1, 6))
        cuts = np.sort(random.uniform(0.02, 0.98, len(names) - 1))
        rows.append(row(y, 0, *itertools.chain(*zip(names, [*cuts, 1], strict=True))))
    polygons = trace(diagram(rows)).polygons

    def inside(points, regions):
        parts = [Path(part) for region in regions for part in polygons[region]]
        return np.any([part.contains_points(points) for part in parts], axis=0)

    assert inside(random.uniform(0, 1, (500, 2)) * (1, 3), polygons).all()
    for solved in rows:
        for region in solved["regions"]:
            point = ((region["from"] + region["to"]) / 2, np.clip(solved["y"] + 1e-7, 0, 3 - 1e-7))
            found = {name.phases for name in polygons if inside([point], [name])[0]}
            assert found == {(region["phase"],)}
