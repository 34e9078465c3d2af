"""The critical-difference diagram (Demšar, 2006)."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from workflow_lib.plots.style import BLUE, INK, MUTED, new_figure, short_labels
from workflow_lib.stats.ranks import Ranking

ROW = 0.24  # Inches between two labels. The vertical axis is in inches below the scale.
BAR = 0.09
LETTER = 0.085


def critical_difference_diagram(
    ranking: Ranking, labels: Mapping[str, str] | None = None
) -> Figure:
    """Average ranks on a scale with the best at the left, and a bar under each alike group."""
    ranks, count = ranking.ranks, len(ranking.ranks)
    left = (count + 1) // 2
    first_row = 0.3 + BAR * len(ranking.groups)
    depth = first_row + ROW * (left - 0.4)
    names = short_labels((labels or {}).get(name, name) for name in ranks)
    margins = sum(
        LETTER * (8 + max(map(len, side), default=0)) for side in (names[:left], names[left:])
    )
    figure, axes = new_figure(margins + (6.0 if count > 8 else 4.5), depth + 0.85)
    # With few data sets the critical difference is longer than the scale.
    end = max(count, 1 + (ranking.critical_difference or 0), 2)
    overhang = 0.03 * (end - 1)
    for place, (label, rank) in enumerate(zip(names, ranks.values(), strict=True)):
        on_left = place < left
        y = first_row + ROW * (place if on_left else count - 1 - place)
        x = 1 - overhang if on_left else count + overhang
        axes.plot([rank, rank, x], [0, y, y], color=MUTED, linewidth=1, clip_on=False)
        text = f"{label}  {rank:.2f} " if on_left else f" {rank:.2f}  {label}"
        axes.text(x, y, text, ha="right" if on_left else "left", va="center", color=INK)
    for row, group in enumerate(ranking.groups):
        first, last = ranks[group[0]], ranks[group[-1]]
        beyond = overhang / (12 if last - first > overhang else 4)  # A tie needs a visible bar too.
        ends = [first - beyond, last + beyond]
        heights = [0.15 + BAR * row] * 2
        axes.plot(ends, heights, color=BLUE, linewidth=3.5, solid_capstyle="butt", gid="alike")
    _draw_scale(axes, count, ranking.critical_difference)
    axes.set(xlim=(1 - overhang, end + overhang), ylim=(depth, -0.75))
    axes.set_axis_off()
    return figure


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
