import itertools
import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from workflow_lib.plots.critical_difference import critical_difference_diagram
from workflow_lib.stats.ranks import rank_methods
from workflow_lib.studies.pruning.plots import error_against_size


def names(count):
    return [f"method $_{number}^" + "long " * (number % 9 == 1) * 12 for number in range(count)]


def assert_apart_and_inside(figure):
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.get_points())


@pytest.mark.parametrize(("methods", "datasets"), [(3, 2), (3, 20), (15, 10), (32, 30)])
def test_no_text_of_the_diagram_covers_another(methods, datasets):
    errors = np.random.default_rng(0).random((datasets, methods)) + 0.05 * np.arange(methods)
    ranking = rank_methods(pd.DataFrame(errors, columns=names(methods)), 0.1)
    assert_apart_and_inside(critical_difference_diagram(ranking))


def test_the_diagram_puts_each_name_at_its_rank_and_draws_each_bar():
    rows = [[3, 1, 2]] * 10 + [[3, 2, 1]] * 4 + [[2, 1, 3]] * 4 + [[1, 3, 2]] * 2
    (axes,) = critical_difference_diagram(
        rank_methods(pd.DataFrame(rows, columns=list("CAB")), 0.05)
    ).axes
    leads_to = {tuple(line.get_xydata()[-1]): line.get_xdata()[0] for line in axes.lines}
    shown = {text.get_text().strip(): leads_to[text.get_position()] for text in axes.texts[:3]}
    assert shown == {"A  1.40": 1.4, "B  2.00": 2.0, "2.60  C": 2.6}
    bars = [line.get_xdata() for line in axes.lines if line.get_gid() == "alike"]
    assert np.array(bars) == pytest.approx(np.array([[1.4, 2], [2, 2.6]]), abs=0.01)


@pytest.mark.parametrize("count", [3, 15, 32])
def test_no_label_of_the_scatter_covers_another(count):
    rng = np.random.default_rng(count)
    errors, sizes = rng.normal(0.14, 0.005, count), rng.integers(8, 45, count)
    errors[0], errors[1], sizes[1] = 0.23, errors[2], sizes[2]
    methods = pd.DataFrame(
        {"method": names(count), "error": errors, "size": sizes, "on_front": True}
    )
    figure = error_against_size(methods)
    assert len(figure.axes[0].texts) == count
    assert_apart_and_inside(figure)


def test_long_names_that_differ_in_the_middle_get_distinct_labels():
    long = [f"my_long_method_name_with_{kind}_and_a_long_common_ending" for kind in "abc"]
    ranking = rank_methods(pd.DataFrame([[1, 2, 3]] * 5, columns=long), 0.1)
    (axes,) = critical_difference_diagram(ranking).axes
    assert len({re.sub(r"\d\.\d\d", "", text.get_text()).strip() for text in axes.texts[:3]}) == 3


def test_no_dot_of_the_scatter_covers_another_and_each_keeps_its_height():
    errors = [0.1, 0.1, 0.1, 0.1001, 0.12]
    methods = pd.DataFrame(
        {"method": list("abcde"), "error": errors, "size": [9, 9, 9, 9, 40], "on_front": True}
    )
    figure = error_against_size(methods)
    (axes,) = figure.axes
    figure.draw_without_rendering()
    dots = axes.collections[0]
    assert np.array(dots.get_offsets())[:, 1] == pytest.approx(errors)
    centres = axes.transData.transform(dots.get_offsets()) * 72 / figure.dpi
    assert pdist(centres).min() > np.sqrt(dots.get_sizes()[0])
    assert np.array(dots.get_offsets())[[0, 4], 0] == pytest.approx([9, 40])
