"""Lines as points along their centrelines, the form in which polygons and detected writing are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from churro_ds.curation.page import Coords

Reals = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Size = tuple[int, int]

_CORE_STEP = 4  # pixels of the detector's map, in which a line is about 12 high
_CORE_TO_HEIGHT = 2.4  # the detector marks the middle two fifths of a line
_POINTS_PER_HEIGHT = 2
_MOST_POINTS = 200
_SMOOTHING = 5  # points
_STEEP = 1.5  # a shape this much taller than wide runs downwards; a squarer one is a letter or two


@dataclass(frozen=True)
class Centrelines:
    """One entry for each point, in pixels of the image. A line's points are together and in order."""

    xy: Reals
    line: Indices
    height: Reals  # of the line at that point
    step: Reals  # the length of line that the point stands for
    is_vertical: Mask

    def __len__(self) -> int:
        return len(self.line)

    def __getitem__(self, chosen: Mask | Indices) -> "Centrelines":
        return Centrelines(
            self.xy[chosen], self.line[chosen], self.height[chosen], self.step[chosen], self.is_vertical[chosen]
        )

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.xy, balanced_tree=False)

    @cached_property
    def line_height(self) -> float:
        return quantile(self.height, 0.5)

    @cached_property
    def length(self) -> float:
        return float(self.step.sum())

    @cached_property
    def line_length(self) -> float:
        """The length of the line that a typical letter is in, which short lines do not pull down."""
        return float(np.median(np.bincount(self.line, self.step)[self.line]))

    def split(self) -> list["Centrelines"]:
        return [
            self[part] for part in np.split(np.arange(len(self)), np.flatnonzero(np.diff(self.line)) + 1) if len(part)
        ]

    def scaled(self, x: float, y: float) -> "Centrelines":
        along, across = np.where(self.is_vertical, y, x), np.where(self.is_vertical, x, y)
        return replace(self, xy=self.xy * (x, y), height=self.height * across, step=self.step * along)


def _join(parts: Sequence[Sequence[np.ndarray]]) -> Centrelines:
    if not parts:
        return Centrelines(np.empty((0, 2)), np.empty(0, np.intp), np.empty(0), np.empty(0), np.empty(0, np.bool_))
    return Centrelines(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def rotated_size(size: Size, turn: int) -> Size:
    return (size[1], size[0]) if turn % 180 else size


def rotate_points(xy: Reals, turn: int, size: Size) -> Reals:
    """Where points go when their image, of this size, is rotated anticlockwise by so many degrees."""
    for _ in range(turn % 360 // 90):
        xy, size = np.column_stack((xy[:, 1], size[0] - xy[:, 0])), (size[1], size[0])
    return xy


def as_points(coords: Coords) -> Reals:
    return np.array(coords[: len(coords) // 2 * 2], np.float64).reshape(-1, 2)


def quantile(values: NDArray[np.floating], share: float) -> float:
    """Without interpolation. On arrays as short as these, NumPy's own takes ten times as long."""
    return float(np.sort(values, axis=None)[int(share * values.size)])


def trace_polygons(polygons: dict[int, Reals]) -> Centrelines:
    """Each polygon is cut across at even steps, and the middle of each cut is a point of the line with its key."""
    if not polygons:
        return _join([])
    # All polygons go through each step together, since NumPy's calls cost more than their work here.
    points, sides = np.concatenate(list(polygons.values())), np.array([len(each) for each in polygons.values()])
    owner, firsts = np.repeat(np.arange(len(sides)), sides), np.cumsum(sides) - sides
    corners = np.minimum.reduceat(points, firsts)
    widths, heights = (np.maximum.reduceat(points, firsts) - corners).T
    is_vertical = heights > _STEEP * widths
    length, extent = np.where(is_vertical, (heights, widths), (widths, heights))
    start = np.where(is_vertical, corners[:, 1], corners[:, 0])
    following = firsts[owner] + (_positions(sides) + 1) % sides[owner]
    along, across = np.where(is_vertical[owner], points.T[::-1], points.T)
    area = np.abs(np.bincount(owner, along * across[following] - across * along[following])) / 2
    is_kept, length = np.minimum(length, extent) >= 1, np.maximum(length, 1)
    # The area is no guide to the height where the sides cross, as Transkribus's often do.
    thickness = np.maximum(area / length, np.maximum(extent, 1) / 4)
    counts = (_POINTS_PER_HEIGHT * length / thickness).clip(1, _MOST_POINTS).astype(np.intp) * is_kept
    line, position, step = np.repeat(np.arange(len(sides)), counts), _positions(counts), length / counts.clip(1)
    cuts, first_cuts = start[line] + (position + 0.5) * step[line], np.cumsum(counts) - counts

    passed = np.ceil((along - start[owner]) / step[owner] - 0.5).clip(0, counts[owner]).astype(np.intp)  # cuts
    crossed = np.abs(passed[following] - passed)
    side = np.repeat(np.arange(len(points)), crossed)
    cut = (first_cuts[owner] + np.minimum(passed, passed[following]))[side] + _positions(crossed)
    slope = (across[following] - across)[side] / (along[following] - along)[side]
    crossings = across[side] + (cuts[cut] - along[side]) * slope
    low, high = np.full(len(cuts), np.inf), np.full(len(cuts), -np.inf)
    np.minimum.at(low, cut, crossings)
    np.maximum.at(high, cut, crossings)
    # Outlines wave around ascenders and descenders, and the line within them does not.
    around = (position[:, None] + np.arange(_SMOOTHING) - _SMOOTHING // 2).clip(0, counts[line, None] - 1)
    xy = np.column_stack((cuts, ((low + high) / 2)[first_cuts[line, None] + around].mean(axis=1)))
    height = np.maximum(np.bincount(line, high - low, len(sides)) / counts.clip(1), 1)
    xy = np.where(is_vertical[line, None], xy[:, ::-1], xy)
    return Centrelines(xy, np.array(list(polygons))[line], height[line], step[line], is_vertical[line])


def _positions(sizes: Indices) -> Indices:
    """Of each member within its group, for groups of these sizes."""
    return np.asarray(np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes))


def trace_cores(cores: Mask) -> Centrelines:
    """From the detector's map, in its pixels. Cutting across the cores keeps apart two lines that touch."""
    labels, cores_found = ndimage.label(cores)
    rows, columns = (
        np.bincount(labels[:, 1:][cores[:, 1:] & ~cores[:, :-1]], minlength=cores_found + 1),
        np.bincount(labels[1:][cores[1:] & ~cores[:-1]], minlength=cores_found + 1),
    )
    runs_down = rows > _STEEP * columns
    parts, lines = [], 0
    for is_vertical in (False, True):
        is_chosen = runs_down == is_vertical
        is_chosen[0] = False  # the background
        if not is_chosen.any():
            continue
        cuts = is_chosen[(labels if is_vertical else labels.T)[_CORE_STEP // 2 :: _CORE_STEP]]
        edges = np.diff(cuts.astype(np.int8), axis=1, prepend=0, append=0)
        (cut, start), (_, stop) = np.nonzero(edges == 1), np.nonzero(edges == -1)
        middle = (start + stop - 1) // 2
        spines = np.zeros_like(cuts)
        spines[cut, middle] = spines[cut, np.minimum(middle + 1, stop - 1)] = True
        numbers, count = ndimage.label(spines, np.ones((3, 3)))
        xy = np.column_stack((cut * _CORE_STEP + _CORE_STEP // 2 + 0.5, (start + stop) / 2))
        line = numbers[cut, middle].astype(np.intp) + lines - 1
        constants = (np.full(len(cut), value) for value in (float(_CORE_STEP), is_vertical))
        parts.append((xy[:, ::-1] if is_vertical else xy, line, (stop - start) * _CORE_TO_HEIGHT, *constants))
        lines += count
    centrelines = _join(parts)
    return centrelines[np.argsort(centrelines.line, kind="stable")]
