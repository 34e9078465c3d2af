"""The stages of the shrink study."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version

from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError, about, unknown_name
from workflow_lib.core.plugins import is_reference, reference_digest
from workflow_lib.metrics import metric_named
from workflow_lib.studies.common import stages as common
from workflow_lib.studies.plan import Plan
from workflow_lib.studies.shrink.keys import ShrinkSettings
from workflow_lib.studies.shrink.methods import (
    contested,
    metrics_for,
    planned_methods,
    rivals_at,
    unused_pruners_text,
)
from workflow_lib.studies.shrink.settings import (
    CompressorSettings,
    FullSettings,
    RivalSettings,
    ScoringSettings,
    ShrinkSectionSettings,
    TeacherSettings,
)
from workflow_lib.studies.shrink.targets import FULL, Rival
from workflow_lib.trees.libraries.table import FAMILIES

NAMES = ("shrink",)
PRUNING_STUDIES = {"pruning", "dep_paper"}
ALWAYS_SCORED = ("balanced_error", "log_loss")


class Keys(Config):
    shrink: ShrinkSettings = ShrinkSettings()


@dataclass(frozen=True)
class _Makers:
    """What makes the models of every data set, and what else decides them, for fingerprints."""

    teacher: TeacherSettings
    teacher_code: object
    student_versions: dict[str, str]
    methods: list[CompressorSettings]
    method_code: dict[str, list[str]]


def add_stages(plan: Plan, config: Keys) -> None:
    chosen = config.shrink
    datasets = common.dataset_names(plan)
    tasks = {common.source_of(plan, name).is_regression for name in datasets}
    for metric in map(metric_named, config.metrics):
        if metric.name != "error" and metric.for_regression not in tasks:
            task = "a continuous target" if metric.for_regression else "classes"
            raise UserError(f"metrics: {metric.name} needs {task}, which no data set here has.")
    makers = _makers(chosen, config.seed)
    for dataset in datasets:
        _add_dataset(plan, config, dataset, makers)
    if unused := _unused_pruners(config):
        print(unused_pruners_text(unused), file=sys.stderr)
    settings = ShrinkSectionSettings(
        chosen,
        {method.method: method.targets for method in makers.methods},
        config.metrics,
        config.statistics.level,
        {name: common.design_of(plan, name) for name in datasets},
        unused,
    )
    plan.add("shrink_section", "page", settings)


def _add_dataset(plan: Plan, config: Keys, dataset: str, makers: _Makers) -> None:
    chosen = config.shrink
    is_regression = common.source_of(plan, dataset).is_regression
    metrics = metrics_for([*config.metrics, *ALWAYS_SCORED], is_regression)
    blocks = plan.blocks(common.splits_of(plan, dataset))
    add = partial(plan.add, blocks=blocks, members=chosen.trees, dataset=dataset)

    splitting = common.splitting_of(plan, dataset)
    full = FullSettings(splitting, makers.teacher, chosen.targets, chosen.format)
    add(
        "shrink_full",
        "mixed" if chosen.members else chosen.forest,
        full,
        depends_on=makers.teacher_code,
    )
    add("shrink_scores", FULL, ScoringSettings(FULL, metrics), needs={"full"}, method=FULL)

    if targets := contested(chosen):
        rivals = RivalSettings(
            rivals=[rival for rival in rivals_at(chosen, targets[0]) if rival is not Rival.FIRST],
            targets=targets,
            family=chosen.student if chosen.changes_family else None,
            format=chosen.format,
            metric=metrics_for(config.metrics, is_regression)[0],
            seed=config.seed,
        )
        name = str(Rival.RETRAINED)
        add(
            "shrink_rivals", chosen.student, rivals, depends_on=makers.student_versions, method=name
        )
        add("shrink_scores", name, ScoringSettings(name, metrics), method=name)

    for method in makers.methods:
        name = method.method
        code = [makers.student_versions, makers.method_code[name]]
        add("shrink", name, method, depends_on=code, method=name)
        add("shrink_scores", name, ScoringSettings(name, metrics, method.use), method=name)


def _makers(chosen: ShrinkSettings, seed: int) -> _Makers:
    members = {
        name: spec.model_copy(update={"use": spec.use or name})
        for name, spec in (chosen.members or {}).items()
    }
    code: list[object] = [common.library_versions()]
    if not members:
        with about("shrink.forest"):
            code.append(_library_version(chosen.forest))
    for name, spec in sorted(members.items()):
        with about(f"shrink.members.{name}"):
            code += map(_member_code, [str(spec.use), *(step.use for step in spec.steps)])
    with about("shrink.into"):
        student_versions = _library_version(chosen.student)
    methods = planned_methods(chosen, seed)
    return _Makers(
        teacher=TeacherSettings(chosen.forest, chosen.trees, members),
        teacher_code=code,
        student_versions=student_versions,
        methods=methods,
        method_code={one.method: _digests([one.use, *one.params.values()]) for one in methods},
    )


def _digests(values: Iterable[object]) -> list[str]:
    return sorted(reference_digest(str(value)) for value in values if is_reference(value))


def _member_code(use: str) -> object:
    if is_reference(use):
        return reference_digest(use)
    if use not in FAMILIES:
        raise UserError(
            f"{unknown_name('family', use, FAMILIES)} For any other estimator, write "
            "{use: 'package.module:Class'}."
        )
    return _library_version(use)


def _library_version(family: str) -> dict[str, str]:
    """The version of the optional library that the family comes from, if it has one."""
    package = FAMILIES[family].package
    if package == "sklearn":
        return {}
    for distribution in (package, f"{package}-cpu"):
        try:
            return {package: version(distribution)}
        except PackageNotFoundError:
            continue
    raise UserError(f"{package} is not installed. Run `pip install {package}`.")


def _unused_pruners(config: Config) -> tuple[str, ...]:
    """The config's top-level `methods`, if none of its studies calls them."""
    if "methods" not in config.model_fields_set or PRUNING_STUDIES.intersection(config.studies):
        return ()
    return tuple(sorted(getattr(config, "methods", ())))
