"""The outlines of a phase diagram's regions, from the rows along which it was solved.

Each row is a list of spans. The spans of neighbouring rows are paired. Those left over begin or end
between the rows: at a critical or triple point where the result has one there, and else half way.
"""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator

from ._field import Array
from ._style import Data

Point = tuple[float, float]
Leg = tuple[Point, Point]
SAMPLES = 12  # along each leg
CLOSE = 0.04  # between rows nearer than this part of the axis, no line counts as a guess
REACH = 0.25  # the furthest that a span moves between rows, as a fraction of the axis


class Region(NamedTuple):
    """A phase, or two that coexist."""

    phases: tuple[str, ...]
    monomer: int | None = None


class Span(NamedTuple):
    region: Region
    start: float
    end: float


class Row(NamedTuple):
    y: float
    spans: list[Span]

    def cuts(self, first: int, last: int) -> list[float]:
        """The boundaries before span `first`, and so on up to that before span `last`."""
        return ([span.start for span in self.spans] + [self.spans[-1].end])[first : last + 1]


def read_row(row: Data) -> Row:
    """Two phases coexist in a gap between regions; one too narrow to see is left as a line."""
    least = 1e-3 * (row["to"] - row["from"])
    spans: list[Span] = []
    for given in row["regions"]:
        name = given["phase"]
        # Layers of A are layers of B too.
        region = Region((name,), None if name == "lam" else given.get("domain_monomer"))
        start = spans[-1].end if spans else row["from"]
        if given["from"] > start + least:
            spans.append(
                Span(
                    Region((spans[-1].region.phases[0] if spans else "", name)),
                    start,
                    given["from"],
                )
            )
            start = given["from"]
        elif spans and spans[-1].region == region:
            start = spans.pop().start
        spans.append(Span(region, start, given["to"]))
    # A tie line may reach past the end of the row, and its far phase with it.
    spans = spans or [Span(Region(("", "")), row["from"], row["to"])]
    if spans[-1].end < row["to"] - least:
        spans.append(Span(Region((spans[-1].region.phases[0], "")), spans[-1].end, row["to"]))
    return Row(row["y"] or 0, spans)


def _pair(lower: Row, upper: Row, width: float) -> list[tuple[int, int]]:
    """The best list of like spans in order. One span may pair with several that it overlaps."""
    best: dict[tuple[int, int], tuple[float, list[tuple[int, int]]]] = {}
    overlaps = {}
    for (i, below), (j, above) in itertools.product(enumerate(lower.spans), enumerate(upper.spans)):
        overlap = (min(below.end, above.end) - max(below.start, above.start)) / width
        if below.region != above.region or overlap < -REACH:
            continue
        overlaps[i, j] = overlap
        score, pairs = max(
            (
                chain
                for (k, m), chain in best.items()
                if (k < i and m < j) or (k <= i and m <= j and min(overlap, overlaps[k, m]) > 0)
            ),
            default=(0, []),
        )
        best[i, j] = (score + REACH + overlap, [*pairs, (i, j)])
    return max(best.values(), default=(0, []))[1]


class _Change(NamedTuple):
    """What lies between two pairs of spans: each row's unpaired regions, and their boundaries."""

    left: Region | None  # None at the frame
    right: Region | None
    regions: tuple[list[Region], list[Region]]
    cuts: tuple[list[float], list[float]]
    y: tuple[float, float]


def _between(rows: tuple[Row, Row], before: tuple[int, int], after: tuple[int, int]) -> _Change:
    regions = [
        [span.region for span in row.spans[i + 1 : j]]
        for row, i, j in zip(rows, before, after, strict=True)
    ]
    cuts = [row.cuts(i + 1, j) for row, i, j in zip(rows, before, after, strict=True)]
    for side in (0, 1):
        if not cuts[side]:  # one span goes round the other row's regions, so cut it in two
            span = rows[side].spans[before[side]]
            cuts[side] = [
                min(max((cuts[1 - side][0] + cuts[1 - side][-1]) / 2, span.start), span.end)
            ]
    spans = rows[0].spans
    return _Change(
        spans[before[0]].region if before[0] >= 0 else None,
        spans[after[0]].region if after[0] < len(spans) else None,
        (regions[0], regions[1]),
        (cuts[0], cuts[1]),
        (rows[0].y, rows[1].y),
    )


@dataclass
class Outlines:
    """Polygons by region, and the lines between regions. They may reach past the frame."""

    polygons: dict[Region, list[Array]] = field(default_factory=lambda: defaultdict(list))
    lines: list[Array] = field(default_factory=list)
    guesses: list[Array] = field(default_factory=list)  # known only to lie between two rows


class _Tracer:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.scale = np.array(
            [abs(data["axes"][name]["to"] - data["axes"][name]["from"]) for name in "xy"]
        )
        self.cells: list[tuple[Region, list[Point]]] = []
        self.legs: dict[frozenset[tuple[str, ...]], list[Leg]] = defaultdict(list)
        # Where two liquids become one, their boundary is level.
        self.summits = [
            (point["x"], point["y"])
            for point in data.get("critical_points", [])
            if point.get("q") == 0
        ]
        self.guessed: set[Leg] = set()
        self.outlines = Outlines()

    def _known_point(self, change: _Change) -> tuple[Point, bool] | None:
        """A critical or triple point of this change, and whether all its boundaries meet there."""
        (bottom, top), cuts = change.y, change.cuts[0] + change.cuts[1]
        margin = 0.1 * self.scale[0]
        involved = [change.left, change.right, *change.regions[0], *change.regions[1]]
        names = {name for region in involved if region for name in region.phases}
        # So near a critical point the regions are too narrow to be found, and a row may miss them.
        slack = 0.25 * (top - bottom)
        low, high = bottom - slack * (not change.regions[0]), top + slack * (not change.regions[1])
        for point in self.data.get("critical_points", []):
            is_near = min(cuts) - margin <= point["x"] <= max(cuts) + margin
            if "dis" in names and is_near and low <= point["y"] <= high:
                return (point["x"], point["y"]), True
        for point in self.data.get("triple_points", []):
            is_near = min(cuts) <= point["x"] <= max(cuts) and bottom <= point["y"] <= top
            if is_near and set(point["phases"]) == names:
                return (point["x"], point["y"]), not all(change.regions)
        return None

    def _line(self, left: Region | None, right: Region | None, start: Point, end: Point) -> None:
        if left and right and left != right and start != end:
            self.legs[frozenset((left.phases, right.phases))].append((start, end))

    def _fan(self, change: _Change, side: int, ends: list[Point], *, is_known: bool) -> None:
        """One row's unpaired regions, from that row to `ends`."""
        starts = [(x, change.y[side]) for x in change.cuts[side]]
        regions = [change.left, *change.regions[side], change.right]
        for index, leg in enumerate(zip(starts, ends, strict=True)):
            self._line(regions[index], regions[index + 1], *leg)
            if not is_known and change.y[1] - change.y[0] > CLOSE * self.scale[1]:
                self.guessed |= {leg, (leg[1], leg[0])}
        for index, region in enumerate(change.regions[side]):
            corners = [starts[index], starts[index + 1], ends[index + 1], ends[index]]
            self.cells.append((region, corners[::-1] if side else corners))

    def _leave(self, change: _Change) -> tuple[list[Point], list[Point]]:
        """Regions at the end of one row only: they move out through the frame."""
        side = 0 if change.regions[0] else 1
        cuts, (frame,) = change.cuts[side], change.cuts[1 - side]
        inner = -1 if change.left is None else 0
        shift = 1.5 * (frame - cuts[inner])
        ends = [(x + shift, change.y[1 - side]) for x in cuts]
        ends[-1 - inner] = (frame + 2 * shift + cuts[-1 - inner] - cuts[inner], ends[0][1])
        self._fan(change, side, ends, is_known=False)
        edge = sorted([(cuts[inner], change.y[side]), ends[inner]], key=lambda point: point[1])
        return edge, edge

    def _join(self, change: _Change) -> tuple[list[Point], list[Point]]:
        """Adds a change's regions. Gives the sides of its left and right neighbours, upwards."""
        (below, above), (bottom, top) = change.cuts, change.y
        if not any(change.regions):
            edge = [(below[0], bottom), (above[0], top)]
            self._line(change.left, change.right, *edge)
            return edge, edge
        known = self._known_point(change)
        is_at_frame = change.left is None or change.right is None
        if not known and is_at_frame and not all(change.regions):
            return self._leave(change)

        y = known[0][1] if known else (bottom + top) / 2
        part = (y - bottom) / (top - bottom)
        waist = [below[end] + part * (above[end] - below[end]) for end in (0, -1)]
        if known[1] if known else not all(change.regions):
            waist = [known[0][0] if known else sum(waist) / 2] * 2
        else:
            line = np.array([(x, y) for x in waist])
            (self.outlines.lines if known else self.outlines.guesses).append(line)
        for side, cuts in enumerate(change.cuts):
            ends = np.interp(cuts, (cuts[0], cuts[-1]), waist)
            self._fan(change, side, [(float(x), y) for x in ends], is_known=bool(known))
        return (
            [(below[0], bottom), (waist[0], y), (above[0], top)],
            [(below[-1], bottom), (waist[1], y), (above[-1], top)],
        )

    def add_strip(self, lower: Row, upper: Row) -> None:
        pairs = _pair(lower, upper, self.scale[0])
        stops = [(-1, -1), *pairs, (len(lower.spans), len(upper.spans))]
        sides = [self._join(_between((lower, upper), *ends)) for ends in itertools.pairwise(stops)]
        for (index, _), (left, right) in zip(pairs, itertools.pairwise(sides), strict=True):
            self.cells.append((lower.spans[index].region, right[0] + left[1][::-1]))

    def _smooth(self, chain: list[Point]) -> dict[Leg, Array]:
        """A curve through the points that overshoots none of them, leg by leg."""
        lengths = np.linalg.norm(np.diff(chain, axis=0) / self.scale, axis=1)
        stops = np.cumsum([0, *np.maximum(lengths, 1e-9)])
        slopes = PchipInterpolator(stops, chain)(stops, 1)
        for index, point in enumerate(chain):
            if point in self.summits:
                slopes[index] = (np.sign(slopes[index, 0]) * self.scale[0], 0)
        curve = CubicHermiteSpline(stops, chain, slopes)
        pieces = {}
        for (start, end), part in zip(
            itertools.pairwise(chain), itertools.pairwise(stops), strict=True
        ):
            pieces[start, end] = curve(np.linspace(part[0], part[1], SAMPLES))
        for is_guess, legs in itertools.groupby(pieces, self.guessed.__contains__):
            line = np.concatenate([pieces[leg] for leg in legs])
            (self.outlines.guesses if is_guess else self.outlines.lines).append(line)
        return pieces | {(end, start): piece[::-1] for (start, end), piece in pieces.items()}

    def finish(self) -> Outlines:
        curves: dict[Leg, Array] = {}
        for legs in self.legs.values():
            for chain in _chains(legs):
                curves |= self._smooth(chain)
        for region, corners in self.cells:
            sides = itertools.pairwise([*corners, corners[0]])
            polygon = np.concatenate([curves.get(side, np.array(side)) for side in sides])
            self.outlines.polygons[region].append(polygon)
        return self.outlines


def _chains(legs: list[Leg]) -> list[list[Point]]:
    """Joins legs end to end."""
    chains: list[list[Point]] = []
    for leg in legs:
        chain = list(leg)
        for _ in ("its end", "its start"):
            other = next((other for other in chains if chain[-1] in (other[0], other[-1])), None)
            if other is not None:
                chains.remove(other)
                chain += (other if other[0] == chain[-1] else other[::-1])[1:]
            chain.reverse()
        chains.append(chain)
    return chains


def trace(data: Data) -> Outlines:
    """The outlines of a result of `kmatter phases` with two rows or more."""
    tracer = _Tracer(data)
    rows = sorted(map(read_row, data["rows"]))
    for lower, upper in itertools.pairwise(rows):
        tracer.add_strip(lower, upper)
    return tracer.finish()
