"""Draw docs/shrink.png from reports/shrink: `python -m benchmarks.shrink_picture`."""

from pathlib import Path

import pandas as pd
from matplotlib.ticker import NullLocator, PercentFormatter

from workflow_lib.metrics import METRICS
from workflow_lib.plots.style import INK, new_figure
from workflow_lib.studies.shrink.plots import STYLES
from workflow_lib.studies.shrink.score_table import ShrinkScores
from workflow_lib.studies.shrink.targets import FULL, Target

CHECKOUT = Path(__file__).parents[1]
NAMES = {
    "first": "first trees",
    "retrained": "retrained forest",
    "shrink": "ensprune",
    "boosted": "small boosted model",
}


def main() -> None:
    scores = pd.read_csv(CHECKOUT / "reports/shrink/scores.csv")
    scores = scores.rename(columns={"test_error": "error"})
    targets = [Target(share=0.01), Target(share=0.05)]
    rivals = [kind for kind in NAMES if kind != "shrink"]
    comparison = ShrinkScores(scores, targets, ["shrink"], rivals, [METRICS["error"]])
    figure, axes = new_figure(7, 3.8)
    for kind, name in NAMES.items():
        curve = comparison.curve(kind, "error")
        is_ours = kind == "shrink"
        axes.plot(curve, linewidth=3.5 if is_ours else 1.5, **STYLES[kind])
        axes.annotate(
            name,
            (curve.index[0], curve.iloc[0]),
            (-9, 13 if kind == "boosted" else 0),  # Clear of our own label.
            textcoords="offset points",
            ha="right",
            va="center",
            color=STYLES[kind]["color"],
            size=12,
            weight="bold" if is_ours else "normal",
        )
    full = comparison.means("error")[FULL].mean()
    axes.axhline(full, color=INK, linestyle="--", linewidth=1)
    axes.text(0.0036, full - 0.0007, "the whole forest", va="top", color=INK, size=12)
    axes.set(xscale="log", xlim=(0.0035, 0.06), xlabel="Size, as a share of the forest's bytes")
    axes.set_ylabel(f"Test error, mean of {scores['dataset'].nunique()} tasks")
    axes.set_xticks([0.01, 0.05], ["1%", "5%"])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(False)
    figure.savefig(CHECKOUT / "docs/shrink.png", dpi=130)


if __name__ == "__main__":
    main()
