"""`difficult_instances`: the rows on which a fitted ensemble cannot decide."""

from typing import Any

import pandas as pd

from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.voting import two_largest
from workflow_lib.estimators.parallel_inputs import (
    check_between,
    count_votes,
    member_votes,
    pool_and_rows,
)
from workflow_lib.sequential.difficulty import SIGNIFICANCE, tie_p_values


@usual_float_errors
def difficult_instances(ensemble: Any, X: Any, significance: float = SIGNIFICANCE) -> pd.DataFrame:
    """Test, for each row, whether the two classes with the most votes are equally likely.

    The test is the two-sided binomial one of Hernández-Lobato, Martínez-Muñoz and Suárez (2012).
    It needs no labels. More members tell more rows apart, so fewer are difficult.

    Parameters
    ----------
    ensemble
        A fitted forest, bagging or voting classifier, or a list of fitted classifiers.
    X : (rows, features)
        Rows that the ensemble was not fitted on.
    significance : float
        A row is difficult if its p-value is above this.

    Returns
    -------
    DataFrame
        With the index of `X`, if it has one, and the columns `p_value`, `difficult`, `leader`
        (the majority's label, the first class on a tie), `leader_votes` and `runner_up_votes`.
    """
    check_between("significance", significance, 0, 1)
    pool, rows = pool_and_rows(ensemble, X)
    counts = count_votes(member_votes(pool, rows), len(rows), len(pool.classes))
    p_values = tie_p_values(counts)
    first, second = two_largest(counts)
    columns = {
        "p_value": p_values,
        "difficult": p_values > significance,
        "leader": pool.classes[counts.argmax(axis=1)],
        "leader_votes": first,
        "runner_up_votes": second,
    }
    return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame | pd.Series) else None)
