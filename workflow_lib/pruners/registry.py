"""The built-in methods by name. Modules load only when their method is used."""

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.plugins import is_reference

BUILT_IN = {
    "auto": "auto:Auto",
    "all": "baselines:All",
    "all_averaged": "baselines:AllAveraged",
    "random": "baselines:RandomMembers",
    "pool_order": "baselines:PoolOrder",
    "most_accurate": "baselines:MostAccurate",
    "dep": "dep:DEP",
    "dep_rho": "dep:DEPRho",
    "dep_random": "dep:DEPRandom",
    "dep_margin": "dep:DEPMargin",
    "dep_div": "dep:DEPDiversity",
    "ea": "ea:EA",
    "pep": "pep:PEP",
    "mdep": "mdep:MDEP",
    "kappa": "kappa:Kappa",
    "cp": "complementarity:Complementarity",
    "drep": "drep:DREP",
    "md": "margin_distance:MarginDistance",
    "reduce_error": "reduce_error:ReduceError",
    "backfitting": "reduce_error:Backfitting",
    "orientation": "orientation:Orientation",
    "epic": "epic:IndividualContribution",
    "uwa": "uwa:UncertaintyWeightedAccuracy",
    "margin_ordering": "margin_ordering:MarginOrdering",
    "comep": "comep:COMEP",
    "tree_matching": "tree_matching:TreeMatching",
    "caruana": "caruana:Caruana",
    "qp": "quadratic:QuadraticProgramme",
    "giacinto": "giacinto:DoubleFaultClusters",
    "lazarevic": "lazarevic:PredictionClusters",
}


def method_reference(name: str) -> str:
    """The "module:Class" behind a built-in name. A user's own reference passes through."""
    if name in BUILT_IN:
        return f"workflow_lib.pruners.{BUILT_IN[name]}"
    if is_reference(name):
        return name
    hint = " Name your own as 'file.py:Class'." if "." in name else ""
    raise UserError(unknown_name("method", name, BUILT_IN) + hint)
