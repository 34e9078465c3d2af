"""The critical-difference diagram (Demšar, 2006)."""

from collections.abc import Callable, Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workflow_lib.plots.style import BLUE, INK, MUTED, new_figure, short_labels
from workflow_lib.stats.ranks import Ranking, alike_runs, alike_strays

ROW = 0.24  # Inches between two labels. The vertical axis is in inches below the scale.
BAR = 0.09
FIRST_BAR = 0.15
LETTER = 0.085


def critical_difference_diagram(
    ranking: Ranking,
    labels: Mapping[str, str] | None = None,
    alike: Callable[[str, str], bool] | None = None,
) -> Figure:
    """Average ranks on a scale with the best at the left, and a bar under each alike group.

    The groups are Nemenyi's, unless `alike` says which pairs a test cannot tell apart. Such a pair
    may have a method between it that differs from one of the two. A dotted line joins it then.
    """
    ranks = ranking.ranks
    count = len(ranks)
    groups = ranking.groups if alike is None else alike_runs(ranks, alike)
    strays = {} if alike is None else alike_strays(ranks, alike)
    distance = ranking.critical_difference if alike is None else None
    left = (count + 1) // 2
    first_row = 2 * FIRST_BAR + BAR * (len(groups) + len(strays))
    depth = first_row + ROW * (left - 0.4)
    headroom = 0.35 if distance is None else 0.75
    names = short_labels((labels or {}).get(name, name) for name in ranks)
    margins = sum(
        LETTER * (8 + max(map(len, side), default=0)) for side in (names[:left], names[left:])
    )
    figure, axes = new_figure(margins + (6.0 if count > 8 else 4.5), depth + headroom + 0.1)
    # With few data sets the critical difference is longer than the scale.
    end = max(count, 1 + (distance or 0), 2)
    overhang = 0.03 * (end - 1)
    for place, (label, rank) in enumerate(zip(names, ranks.values(), strict=True)):
        on_left = place < left
        y = first_row + ROW * (place if on_left else count - 1 - place)
        x = 1 - overhang if on_left else count + overhang
        axes.plot([rank, rank, x], [0, y, y], color=MUTED, linewidth=1, clip_on=False)
        text = f"{label}  {rank:.2f} " if on_left else f" {rank:.2f}  {label}"
        axes.text(x, y, text, ha="right" if on_left else "left", va="center", color=INK)
    for row, group in enumerate(groups):
        _draw_bar(axes, ranks[group[0]], ranks[group[-1]], row, overhang)
    for row, (method, others) in enumerate(strays.items(), len(groups)):
        _draw_strays(axes, ranks[method], [ranks[other] for other in others], row)
    _draw_scale(axes, count, distance)
    axes.set(xlim=(1 - overhang, end + overhang), ylim=(depth, -headroom))
    axes.set_axis_off()
    return figure


def _draw_bar(axes: Axes, first: float, last: float, row: int, overhang: float) -> None:
    beyond = overhang / (12 if last - first > overhang else 4)  # A tie needs a visible bar too.
    ends = [first - beyond, last + beyond]
    heights = [FIRST_BAR + BAR * row] * 2
    axes.plot(ends, heights, color=BLUE, linewidth=3.5, solid_capstyle="butt", gid="alike")


def _draw_strays(axes: Axes, rank: float, others: list[float], row: int) -> None:
    height = FIRST_BAR + BAR * row
    heights = [height] * (1 + len(others))
    axes.plot([rank, *others], heights, ":o", color=BLUE, ms=4.5, mfc="white", gid="strays")
    axes.plot(rank, height, "o", color=BLUE, ms=4.5)


def _draw_scale(axes: Axes, count: int, distance: float | None) -> None:
    axes.plot([1, count], [0, 0], color=INK, linewidth=1.2)
    step = 1 + (count - 1) // 16
    for rank in range(1, count + 1):
        axes.plot([rank, rank], [0, -0.06], color=INK, linewidth=1)
        if (rank - 1) % step == 0:
            axes.text(rank, -0.09, str(rank), ha="center", va="bottom", color=INK)
    if distance is not None:
        axes.plot([1, 1 + distance], [-0.42] * 2, color=INK, marker="|", markeredgewidth=1.2)
        axes.text(1, -0.5, f"critical difference {distance:.3f}", va="bottom", color=INK)
