"""Placing the dots of a scatter plot, and their names, so that none covers another."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from workflow_lib.plots.style import INK, MUTED

DISTANCES = (6, 14, 24, 36, 50, 68, 90, 120)  # Points between a marker and its label.
ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250])
DOT_DISTANCE = 7.5  # Points between the centres of two dots.


def spread_points(axes: Axes, points: np.ndarray) -> np.ndarray:
    """Move each of the points, (count, 2), sideways until its dot covers no earlier one.

    A line ties it to its true place. This fixes the layout, so set the limits and titles first.
    """
    room = DOT_DISTANCE * _fix_layout(axes).dpi / 72
    placed = np.empty((0, 2))
    for centre in axes.transData.transform(points):
        tries = (
            centre + np.array([way * step / 4, 0]) for step in count() for way in (room, -room)
        )
        free = next(own for own in tries if (np.hypot(*(placed - own).T) >= 0.999 * room).all())
        placed = np.vstack([placed, free])
    moved = axes.transData.inverted().transform(placed)
    for true, shown in zip(points, moved, strict=True):
        if not np.isclose(true[0], shown[0]):
            axes.plot(*np.transpose([true, shown]), color=INK, lw=0.6, scalex=False, scaley=False)
    return moved


def _fix_layout(axes: Axes) -> Figure:
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    return figure


def label_points(axes: Axes, points: np.ndarray, names: Sequence[str]) -> None:
    """Name points, (count, 2), at the nearest free place. It fixes the layout: call it last."""
    figure = _fix_layout(axes)
    scale, frame = figure.dpi / 72, axes.get_window_extent()
    centres = axes.transData.transform(points)
    taken = [Bbox([centre, centre]).padded(3.5 * scale) for centre in centres]
    for (x, y), centre, name in zip(points, centres, names, strict=True):
        label = axes.text(x, y, name, size=8, color=INK, ha="center", va="center")
        half_size = np.array(label.get_window_extent().size) / 2 + scale
        places = list(_places(centre, half_size, scale))
        inside = [box for box in places if all(frame.contains(*at) for at in box.get_points())]
        box = min(inside or places, key=lambda place: place.count_overlaps(taken))
        taken.append(box)
        x, y = axes.transData.inverted().transform(box.get_points().mean(axis=0))
        label.set_position((x, y))
        nearest = np.clip(centre, box.min, box.max)
        if np.hypot(*(nearest - centre)) > 1.5 * DISTANCES[0] * scale:
            line = axes.transData.inverted().transform([centre, nearest])
            axes.plot(*line.T, color=MUTED, linewidth=0.6, scalex=False, scaley=False)


def _places(centre: np.ndarray, half_size: np.ndarray, scale: float) -> Iterator[Bbox]:
    for distance in DISTANCES:
        for angle in ANGLES:
            way = np.array([np.cos(angle), np.sin(angle)])
            middle = centre + way * distance * scale + np.sign(way.round(6)) * half_size
            yield Bbox([middle - half_size, middle + half_size])
