"""Growing pools. Members come one at a time, so a large pool never has to be held whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import load_reference
from workflow_lib.core.sampling import stratified_sample
from workflow_lib.core.seeds import draw_seed
from workflow_lib.pools.members import Member, Pool
from workflow_lib.pools.randomised_splits import randomised_tree
from workflow_lib.pools.rotation import Rotation
from workflow_lib.pools.spec import MemberSpec, PoolSpec
from workflow_lib.trees.sklearn_trees import with_tree

Grown = tuple[Member, np.ndarray]
"""A member, and which training rows it never saw: (rows,) bool."""


@dataclass(frozen=True)
class Grower:
    """The training rows and the random stream of one pool."""

    spec: PoolSpec
    X: np.ndarray
    y: np.ndarray
    rng: np.random.Generator
    # Seeding this again for each tree is far cheaper than the new one that a tree would make.
    tree_state: np.random.RandomState = field(default_factory=np.random.RandomState)

    @cached_property
    def has_missing(self) -> np.ndarray:
        """(features,) bool."""
        return np.isnan(self.X).any(axis=0)

    def tree(
        self,
        repeats: np.ndarray | None = None,
        columns: np.ndarray | None = None,
        y: np.ndarray | None = None,
        **params: Any,
    ) -> Grown:
        """Fit a tree that counts each row `repeats` times, as scikit-learn's forests do."""
        X = self.X if columns is None else np.asfortranarray(self.X[:, columns])
        seed = draw_seed(self.rng)
        self.tree_state.seed(seed)
        tree = DecisionTreeClassifier(random_state=self.tree_state, **params)
        # The input check is also where a tree learns which columns have missing values.
        has_missing = bool(self.has_missing[slice(None) if columns is None else columns].any())
        with config_context(skip_parameter_validation=True):
            tree.fit(X, self.y if y is None else y, sample_weight=repeats, check_input=has_missing)
        tree.random_state = seed
        unseen = np.zeros(len(X), dtype=bool) if repeats is None else repeats == 0
        return Member(tree, tree.classes_, columns), unseen

    def bootstrap(self) -> np.ndarray:
        """How often each row is drawn, with replacement."""
        return np.bincount(self.rng.integers(len(self.y), size=len(self.y)), minlength=len(self.y))

    def subsample(self, share: float) -> np.ndarray:
        """1 for the rows of a stratified sample without replacement, else 0."""
        return np.bincount(stratified_sample(self.y, share, self.rng), minlength=len(self.y))

    def one_of(self, *options: Any) -> Any:
        return options[self.rng.integers(len(options))]


def _random_tree(grower: Grower) -> Grown:
    """Section 6.1 of the DEP paper. Its tables reproduce only with stratified subsamples."""
    return grower.tree(
        grower.subsample(grower.one_of(1.0, 0.8, 0.6, 0.4)),
        max_features=grower.one_of(None, "sqrt", 1),
        min_samples_leaf=grower.one_of(1, 5, 20, 50),
        splitter=grower.one_of("best", "random"),
    )


def _subspace_tree(grower: Grower) -> Grown:
    """Ho (1998): all rows, and by default half of the columns."""
    n_features = grower.X.shape[1]
    kept = max(1, round((grower.spec.share or 0.5) * n_features))
    return grower.tree(columns=np.sort(grower.rng.permutation(n_features)[:kept]))


def _switched_tree(grower: Grower) -> Grown:
    """Martínez-Muñoz and Suárez (2005): some labels become another class at random.

    The default share is 3/5 of (K - 1) / K, at which the labels would say nothing.
    """
    classes, positions = np.unique(grower.y, return_inverse=True)
    n_classes = len(classes)
    share = grower.spec.share or 0.6 * (n_classes - 1) / n_classes
    if n_classes > 1 and share >= (n_classes - 1) / n_classes:
        raise UserError(
            f"pool.share: switching {share:g} of the labels leaves nothing to learn about "
            f"{n_classes} classes. Choose a share below {(n_classes - 1) / n_classes:.3g}."
        )
    switched = grower.rng.permutation(len(positions))[: round(share * len(positions))]
    positions[switched] += grower.rng.integers(1, max(n_classes, 2), size=len(switched))
    return grower.tree(y=classes[positions % n_classes])


def _flipped_tree(grower: Grower) -> Grown:
    """Breiman (2000), output flipping: as class switching, but the classes keep their shares.

    A label becomes class k with probability w times k's share, where w is set so that the share
    of changed labels is 3/5 of that at which they would say nothing.
    """
    redrawn = grower.rng.random(len(grower.y)) < 0.6
    return grower.tree(y=np.where(redrawn, grower.rng.choice(grower.y, len(grower.y)), grower.y))


def _rotated_tree(grower: Grower) -> Grown:
    """Rodríguez, Kuncheva and Alonso (2006): a tree on all rows, after a `Rotation`."""
    seed = draw_seed(grower.rng)
    model = make_pipeline(Rotation(seed), DecisionTreeClassifier(random_state=seed))
    return Member(model.fit(grower.X, grower.y), model.classes_), np.zeros(len(grower.y), bool)


def _randomised_tree(grower: Grower) -> Grown:
    """Dietterich (2000): all rows, and each split drawn from the 20 best."""
    stump, unseen = grower.tree(max_depth=1)
    form = randomised_tree(grower.X, np.searchsorted(stump.codes, grower.y), grower.rng)
    tree = with_tree(stump.estimator, form, np.arange(grower.X.shape[1]), np.zeros(1))
    return Member(tree.set_params(max_depth=None), stump.codes), unseen


RECIPES: dict[str, Callable[[Grower], Grown]] = {
    "random_trees": _random_tree,
    "random_forest": lambda grower: grower.tree(grower.bootstrap(), max_features="sqrt"),
    "bagging": lambda grower: grower.tree(grower.bootstrap()),
    "extra_trees": lambda grower: grower.tree(max_features="sqrt", splitter="random"),
    "subbagging": lambda grower: grower.tree(grower.subsample(grower.spec.share or 0.5)),
    "random_subspaces": _subspace_tree,
    "class_switching": _switched_tree,
    "randomised_outputs": _flipped_tree,
    "randomised_splits": _randomised_tree,
    "rotation_forest": _rotated_tree,
}


def _classifier(grower: Grower, spec: MemberSpec) -> Grown:
    *steps, last = (load_reference(part.use)(**part.params) for part in (*spec.steps, spec))
    model = make_pipeline(*steps, last) if steps else last
    unseeded = [key for key, value in model.get_params().items() if value is None]
    model.set_params(**{k: draw_seed(grower.rng) for k in unseeded if k.endswith("random_state")})
    if not get_tags(model).input_tags.allow_nan:
        model = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), model)
    # Drawn within each class, because many classifiers cannot be fitted on one class.
    by_class = [np.flatnonzero(grower.y == code) for code in np.unique(grower.y)]
    rows = np.concatenate([grower.rng.choice(own, len(own)) for own in by_class])
    model.fit(grower.X[rows], grower.y[rows])
    return Member(model, model.classes_), np.bincount(rows, minlength=len(grower.y)) == 0


def grow_members(
    spec: PoolSpec, X: np.ndarray, y: np.ndarray, rng: np.random.Generator
) -> Iterator[Grown]:
    """Yield members without end. `X` is (rows, features) and `y` holds class codes."""
    grower = Grower(spec, np.asfortranarray(X, dtype=np.float32), y.astype(np.intp), rng)
    for position in count():
        if spec.members:
            yield _classifier(grower, spec.members[position % len(spec.members)])
        else:
            yield RECIPES[spec.kind](grower)


def train_pool(
    spec: PoolSpec, X: np.ndarray, y: np.ndarray, n_classes: int, rng: np.random.Generator
) -> tuple[Pool, np.ndarray]:
    """The first `spec.size` members, and their out-of-bag flags of shape (members, rows)."""
    members, unseen = zip(*islice(grow_members(spec, X, y, rng), spec.size), strict=True)
    return Pool(members, np.arange(n_classes), X.shape[1]), np.array(unseen)
