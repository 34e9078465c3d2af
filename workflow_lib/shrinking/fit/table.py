"""The table of fits. The first that suits is used."""

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.shrinking.fit.base import Fit
from workflow_lib.shrinking.fit.compact import Compact
from workflow_lib.shrinking.fit.first_rounds import FirstRounds
from workflow_lib.shrinking.fit.own_trees import OwnTrees
from workflow_lib.shrinking.fit.regrowing import Regrowing
from workflow_lib.shrinking.options import Options
from workflow_lib.shrinking.teachers.base import Teacher

FITS: list[type[Fit]] = [
    Compact,
    Regrowing,
    OwnTrees,
    FirstRounds,
]


def fit_for(teacher: Teacher, options: Options, rng: np.random.Generator) -> Fit:
    for kind in FITS:
        if kind.suits(teacher, options):
            return kind(teacher, options, rng)
    raise UserError(
        "a boosted model's leaves cannot be refitted without regrowing its trees. Let it regrow, "
        "or keep its first rounds untouched with refit=False (--no-refit)."
    )
