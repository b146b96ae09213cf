"""The domains as solids, cut at the faces of the cell.

The triangles are lit, projected and sorted here, and drawn with smooth shading. mplot3d gives each
triangle one colour, and takes many times as long.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import TriMesh
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.tri import Triangulation
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from skimage.measure import marching_cubes

from . import _field
from ._field import Array, Grid
from ._style import FAINT, INK, LENGTH_UNIT, Data, PlotError, colour, new_figure, plain

POINTS = 72  # along the longest edge of the picture
LIGHT = np.array([-0.35, 0.6, 0.72])  # to the right, up and towards the eye
ON_FACE = 1e-3  # in mesh steps


@dataclass(frozen=True)
class _Scene:
    edges: Array  # of one cell
    repeats: list[int]
    camera: Array  # rows: to the right, up and towards the eye


def _camera(azimuth: float, elevation: float) -> Array:
    turn, tilt = np.radians([azimuth, elevation])
    eye = np.array([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)])
    right = np.array([-np.sin(turn), np.cos(turn), 0])
    return np.array([right, np.cross(eye, right), eye])


def _extrude(grid: Grid, repeat: int) -> Grid:
    """Layers and cylinders, continued along the axes that they lack."""
    dimension = len(grid.edges)
    edges = np.eye(3) * np.linalg.norm(grid.edges[0]) * repeat * (1 if dimension == 1 else 0.6)
    edges[:dimension, :dimension] = grid.edges
    return Grid(grid.values.reshape(grid.values.shape + (1,) * (3 - dimension)), edges)


def _domain_monomers(data: Data, amounts: Array) -> list[int]:
    """The cores that the result names, or else all monomers but the matrix."""
    domains = data.get("domains", {})
    named: list[int] = [*domains.get("core", []), *domains.get("partner", [])]
    middles = (amounts.max(axis=(1, 2, 3)) + amounts.min(axis=(1, 2, 3))) / 2
    volumes = (amounts > middles[:, None, None, None]).mean(axis=(1, 2, 3))
    matrix = len(volumes) - 1 - int(np.argmax(volumes[::-1].round(3)))
    return named or [index for index in range(len(volumes)) if index != matrix] or [0]


def _default_level(values: Array, grid: Grid) -> float:
    low, high = values.min(), values.max()
    if grid.is_density and low < 0.4 and high > 0.6:
        return 0.5
    # With a third monomer, the middle of a potential's range lies far out in the matrix.
    part = 0.5 if grid.is_density or len(grid.values) < 3 else 0.2
    digits = 1 - int(np.floor(np.log10(high - low)))
    return float(round(low + part * (high - low), digits))


def _second_network(inside: Array) -> Array:
    """1 near the second network if the domains are two that each cross the cell, and else 0."""
    pieces, count = ndimage.label(inside)
    joins = [np.stack([pieces.take(0, axis), pieces.take(-1, axis)]) for axis in range(3)]
    pairs = np.hstack([join[:, join.all(axis=0)] for join in joins])
    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(count + 1, count + 1))
    bodies, body_of_piece = connected_components(graph, directed=False)
    second = body_of_piece[pieces] == 2  # body 0 is the matrix
    crosses = all(second.any(axis=axes).all() for axes in itertools.combinations(range(3), 2))
    is_pair = bodies == 3 and crosses
    return np.asarray(ndimage.maximum_filter(second, 3, mode="wrap") & is_pair, float)


def _sample(values: Array, points: Array) -> Array:
    return np.asarray(ndimage.map_coordinates(values, points.T, order=1, mode="grid-wrap"))


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-300))


def _openness(solid: Array, points: Array, outwards: Array) -> Array:
    """How much of the sky each point sees, from the amount of solid just in front of it."""
    reach = POINTS / 9
    blurred = ndimage.gaussian_filter(solid, reach, mode="constant", truncate=2.5)
    ahead = ndimage.map_coordinates(blurred, (points + 1.5 * reach * outwards).T, order=1)
    return np.asarray(1.04 - 0.9 * ahead).clip(0.4, 1)


def _light(tints: Array, normals: Array, openness: Array) -> Array:
    """Blinn and Phong's model, for normals in the camera's frame."""
    light = _unit(LIGHT)
    diffuse = 0.42 + 0.5 * (normals @ light).clip(0) + 0.24 * normals[:, 2].clip(0)
    gloss = 0.25 * (normals @ _unit(light + np.array([0, 0, 1]))).clip(0) ** 40
    return np.asarray((tints * diffuse[:, None] + gloss[:, None]) * openness[:, None]).clip(0, 1)


def _solid(excess: Array, tint: Array, scene: _Scene) -> tuple[Array, Array]:
    """The visible triangles around `excess` > 0: corners in the camera's frame, and colours."""
    block = _field.tile(excess / np.ptp(excess), scene.repeats)
    # A wall of very low values closes the surface, and draws the closing triangles onto the faces.
    points, triangles, *_ = marching_cubes(np.pad(block, 1, constant_values=-1e5), 0)
    last = np.array(block.shape) - 1
    points = (points.astype(float) - 1).clip(0, last)
    steps = scene.edges / np.array(excess.shape)[:, None]
    to_normal = np.linalg.inv(steps).T @ scene.camera.T

    slopes = [np.roll(excess, 1, axis) - np.roll(excess, -1, axis) for axis in range(3)]
    outwards = _unit(np.stack([_sample(slope, points) for slope in slopes], axis=1))
    normals = _unit(outwards @ to_normal)
    paler = 0.5 + 0.5 * tint / tint.max()
    tints = tint + (paler - tint) * _sample(_second_network(excess > 0), points)[:, None]
    openness = _openness((block > 0).astype(float), points, outwards)
    colours = _light(tints, normals, openness)[triangles]
    is_seen = normals[triangles, 2].max(axis=1) > -0.2

    corners = (points @ steps @ scene.camera.T)[triangles]
    for axis, side in itertools.product(range(3), (0, 1)):
        is_cap = (abs(points[triangles, axis] - side * last[axis]) < ON_FACE).all(axis=1)
        normal = _unit((2 * side - 1) * to_normal[axis])
        brightness = 0.72 + 0.34 * max(float(normal @ _unit(LIGHT)), 0)
        colours[is_cap] = ((0.16 + 0.84 * tints[triangles[is_cap]]) * brightness).clip(0, 1)
        is_seen[is_cap] = normal[2] > 0
        corners[is_cap, :, 2] = np.inf  # nothing is in front of the box
    return corners[is_seen], colours[is_seen]


def _paint(axes: Axes, corners: Array, colours: Array) -> None:
    """Far triangles first, so that near ones hide them."""
    order = np.argsort(corners[:, :, 2].sum(axis=1))
    x, y = corners[order].reshape(-1, 3)[:, :2].T
    mesh = TriMesh(
        Triangulation(x, y, np.arange(len(x)).reshape(-1, 3)),
        rasterized=True,
        zorder=2,
        facecolors=colours[order].reshape(-1, 3),
    )
    axes.add_collection(mesh, autolim=False)


def _frame(axes: Axes, scene: _Scene, dimension: int) -> None:
    """The edges of the box, in front of the solid where a face beside them is seen."""
    box = (scene.edges * np.array(scene.repeats)[:, None]) @ scene.camera.T
    towards_eye = np.linalg.inv(box)[2]
    centre = box.sum(axis=0)[:2] / 2
    for axis in range(3):
        others = [other for other in range(3) if other != axis]
        middles = []
        for sides in itertools.product((0, 1), repeat=2):
            start = np.array(sides) @ box[others]
            is_seen = ((2 * np.array(sides) - 1) * towards_eye[others] > 0).any()
            axes.plot(
                *np.array([start, start + box[axis]]).T[:2],
                linewidth=0.6,
                color=INK if is_seen else FAINT,
                zorder=3 if is_seen else 1,
            )
            middles.append((start + box[axis] / 2)[:2])
        if axis < dimension:
            across = _unit(np.array([-box[axis, 1], box[axis, 0]]))
            across *= -1 if across @ np.array([0.2, 1]) > 0 else 1
            place = middles[int(np.argmax((np.array(middles) - centre) @ across))]
            length = np.linalg.norm(scene.edges[axis])
            count = "" if scene.repeats[axis] == 1 else f"{scene.repeats[axis]}"
            text = f"${count}{'abc'[axis]}$ = {scene.repeats[axis] * length:.4g}"
            axes.annotate(
                text,
                tuple(place),
                tuple(8 * across),
                textcoords="offset points",
                ha="center",
                va="center",
                rotation=90 - float(np.degrees(np.arctan2(-across[1], across[0])) + 1e-6) % 180,
                size=8,
            )


def surface(
    data: Data,
    *,
    monomer: int | str | None = None,
    level: float | None = None,
    repeat: int | None = None,
    azimuth: float | None = None,
    elevation: float = 22,
    unit: str = LENGTH_UNIT,
) -> Figure:
    """Where a monomer's density is above `level`; of potentials, where its w is below."""
    grid = _field.whole_field(data)
    dimension = len(grid.edges)
    repeat = repeat if repeat is not None else 1 if dimension == 3 else 2
    _field.check_repeat(repeat)
    grid = _extrude(grid, repeat)
    if azimuth is None:  # faces a little turned from the side along edge a, whatever the angle to b
        azimuth = float(np.degrees(np.arctan2(grid.edges[1, 1], grid.edges[1, 0]))) - 155
    scene = _Scene(
        grid.edges, [repeat] * dimension + [1] * (3 - dimension), _camera(azimuth, elevation)
    )
    longest = np.linalg.norm(grid.edges, axis=1) * scene.repeats
    points = round(POINTS * np.linalg.norm(grid.edges, axis=1).max() / longest.max())
    sign = 1 if grid.is_density else -1
    # The mean of the potentials is mostly the pressure, which says nothing of the domains.
    values = grid.values if grid.is_density else grid.values - grid.values.mean(axis=0)
    shown = _domain_monomers(data, sign * values) if monomer is None else [grid.choose(monomer)]

    solids, keys = [], []
    for index in shown:
        fine = _field.refine(values[index], grid.edges, points)
        if np.ptp(fine) < 1e-6:
            raise PlotError("the field is uniform, so it has no surface; draw its profile")
        cut = _default_level(fine, grid) if level is None else level
        if not fine.min() < cut < fine.max():
            raise PlotError(
                f"level is {cut:g}, and the field never crosses it; "
                f"give one between {fine.min():.3g} and {fine.max():.3g}"
            )
        solids.append(_solid(sign * (fine - cut), np.array(to_rgb(colour(index))), scene))
        relation = " > " if grid.is_density else r" $-\ \bar{w}$ < "
        keys.append(Patch(color=colour(index), label=f"{grid.symbol(index)}{relation}{cut:g}"))

    figure = new_figure(4, 4.1)
    axes = figure.add_subplot(aspect="equal")
    axes.set_axis_off()
    axes.margins(0.02)
    _paint(axes, *(np.concatenate(parts) for parts in zip(*solids, strict=True)))
    _frame(axes, scene, dimension)
    keys.append(Patch(visible=False, label=f"lengths in {plain(unit)}"))
    figure.legend(
        handles=keys,
        loc="outside lower center",
        ncols=min(len(keys), 3),
        handlelength=1,
        columnspacing=0.8,
    )
    return figure
