"""Shrink a FLAML predictor, and print its bytes, latency and loss before and after.

FLAML is no dependency of ensprune: `pip install flaml lightgbm`, and then run this file. The data
is the optical digits set that scikit-learn ships (E. Alpaydin and C. Kaynak, 1998; CC BY 4.0).
"""

from flaml import AutoML
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from ensprune import shrink, shrink_verdict

TRIALS = 60
MAX_BYTES = 200_000


def main(trials: int = TRIALS) -> None:
    X, y = load_digits(return_X_y=True, as_frame=True)
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

    # A number of trials, and not of seconds, so that a slow machine searches as far.
    automl = AutoML(max_iter=trials, ensemble=True, seed=0, n_jobs=1, verbose=0)
    learners = ["lgbm", "rf", "extra_tree"]
    automl.fit(X_train, y_train, estimator_list=learners, eval_method="holdout", metric="log_loss")

    small = shrink(automl, X_train, y_train, into="lightgbm", max_bytes=MAX_BYTES, random_state=0)
    small.set_params(n_jobs=1)  # Like the predictor, so that their times can be compared.
    train = (X_train, y_train)
    print(shrink_verdict(automl, small, X_test, y_test, fitted_on=X_train, train=train))


if __name__ == "__main__":
    main()
