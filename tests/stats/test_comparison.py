import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from tests.support.scores import made_up_scores, settings_for
from workflow_lib.data.resampling import Design
from workflow_lib.stats.comparison import MethodComparison, compare, on_front
from workflow_lib.stats.coverage import find_coverage

ERRORS = {"middle": 0.2, "worst": 0.25, "best": 0.15, "twin": 0.2}


def compared(scores, reference="middle"):
    return compare(scores, reference, 0.1, dict.fromkeys(scores["dataset"], Design(0.5)))


def test_tests_against_the_reference_are_one_holm_family():
    scores = made_up_scores(ERRORS)
    means = scores.pivot_table(index="dataset", columns="method", values="test_error")
    result = compared(scores)
    tests = result.against_reference.set_index("method")
    p = [stats.wilcoxon(means[name], means["middle"]).pvalue for name in tests.index]
    assert tests["holm_p"].tolist() == pytest.approx(multipletests(p, method="holm")[1])
    assert tests["outcome"].to_dict() == {"best": -1, "twin": 0, "worst": 1}
    assert tests.loc["best", ["wins", "ties", "losses"]].tolist() == [8, 0, 0]
    assert len(result.pairs) == 6
    assert result.pairs["holm_p"].min() == pytest.approx(6 * 2**-7)
    assert result.best == "best" and result.of("best")["best"] == 8


def test_cells_are_means_deviations_and_marks_over_the_splits():
    scores = made_up_scores(ERRORS)
    cell = compared(scores).cells.set_index(["dataset", "method"]).loc["set-3"]
    own = scores.query("dataset == 'set-3' and method == 'worst'")["test_error"].to_numpy()
    assert cell.loc["worst", ["error", "std"]].tolist() == pytest.approx(
        [own.mean(), own.std(ddof=1)]
    )
    for outcome in ("rank_sum_outcome", "corrected_t_outcome"):
        assert cell.loc[["best", "worst"], outcome].tolist() == [-1, 1]


def test_every_data_set_has_the_same_weight_whatever_its_splits():
    scores = made_up_scores({"middle": 0.2}, datasets=2, splits=9, noise=0)
    uneven = scores.query("dataset == 'set-0' or split == 0")
    assert compared(uneven).of("middle")["error"] == pytest.approx(0.205)


def test_the_order_of_rows_and_storing_change_nothing():
    scores = made_up_scores(ERRORS)
    result = compared(scores)
    stored = MethodComparison.from_record(json.loads(json.dumps(compared(scores[::-1]).record())))
    assert stored.ranking == result.ranking
    for name in ("cells", "methods", "pairs", "against_reference"):
        pd.testing.assert_frame_equal(
            getattr(stored, name), getattr(result, name), check_dtype=False
        )


@pytest.mark.parametrize(("splits", "test"), [(10, "corrected t"), (1, None)])
def test_one_data_set_is_tested_over_its_splits(splits, test):
    result = compared(made_up_scores(ERRORS, datasets=1, splits=splits))
    assert result.test == test
    assert result.against_reference.set_index("method")["outcome"]["worst"] == (test is not None)


def test_front_keeps_equal_points_and_drops_dominated_ones():
    costs = np.array([[1, 5, 5], [5, 1, 5], [5, 1, 5], [5, 5, 1], [5, 2, 5], [4, 4, 4]])
    assert on_front(costs).tolist() == [True, True, True, True, False, True]


def test_a_gap_is_refused():
    with pytest.raises(ValueError, match="missing"):
        compared(made_up_scores(ERRORS).iloc[1:])


@pytest.mark.parametrize(
    ("lost", "cells", "datasets", "methods"),
    [
        ("method == 'twin' and dataset == 'set-2' and split == 4", 1, ["set-2"], []),
        ("method == 'twin' and dataset != 'set-2'", 7, [], ["twin"]),
        ("method == 'twin' or dataset == 'set-2'", 11, ["set-2"], ["twin"]),
        ("dataset == 'set-2' and split == 0", 4, ["set-2"], []),
    ],
)
def test_coverage_names_the_gaps_and_keeps_the_larger_block(lost, cells, datasets, methods):
    scores = made_up_scores(ERRORS)
    left = scores.query(f"not ({lost})")
    coverage = find_coverage(left, settings_for(scores).expected)
    assert len(coverage.missing) == cells
    assert (coverage.left_out_datasets, coverage.left_out_methods) == (datasets, methods)
    assert len(coverage.block(left)) == 5 * (8 - len(datasets)) * (4 - len(methods))
