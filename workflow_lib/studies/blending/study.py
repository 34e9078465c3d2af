"""The stages of the blending study."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from workflow_lib.core.errors import UserError, about, unknown_name
from workflow_lib.core.plugins import is_reference, reference_digest
from workflow_lib.core.sources import file_digest
from workflow_lib.data.limits import checked_file
from workflow_lib.metrics import metric_named
from workflow_lib.studies.blending.keys import BlendingKeys, MadeElsewhere
from workflow_lib.studies.blending.members import add_members, default_members, members_for
from workflow_lib.studies.blending.settings import (
    BlendingSectionSettings,
    BlendStepSettings,
    Contest,
    EvaluateBlendSettings,
    GivenMembersSettings,
)
from workflow_lib.studies.common import stages as common
from workflow_lib.studies.plan import Plan

NAMES = ("blending",)

Keys = BlendingKeys


def add_stages(plan: Plan, config: Keys) -> None:
    chosen = config.blending
    datasets = common.dataset_names(plan)
    for name in sorted(chosen.predictions.keys() - datasets):
        raise UserError(f"blending.predictions: {unknown_name('data set', name, datasets)}")
    _check_methods(config)
    contests = _contests(plan, config)
    for dataset in datasets:
        n_members = _add_predictions(plan, config, dataset)
        for contest in contests:
            if dataset in contest.splits:
                _add_methods(plan, config, dataset, contest, n_members)
    names = {name: spec.display_name or name for name, spec in chosen.methods.items()}
    if len(set(names.values())) < len(names):
        raise UserError("blending.methods: two would look alike. Give one another display_name.")
    section = BlendingSectionSettings(
        contests,
        names,
        _reference(config),
        config.statistics.level,
        config.statistics.post_hoc,
        {name: common.design_of(plan, name) for name in datasets},
    )
    plan.add("blending_section", "page", section)


def _check_methods(config: Keys) -> None:
    from workflow_lib.blending.methods.table import ready_method  # Slow to import.

    for name, spec in config.blending.methods.items():
        with about(f"blending.methods.{name}"):
            ready_method(spec.use or name, spec.params)


def _reference(config: Keys) -> str:
    methods = list(config.blending.methods)
    asked = config.statistics.reference
    if asked in methods:
        return str(asked)
    if asked is not None and config.studies == ["blending"]:
        raise UserError(f"statistics.reference: {unknown_name('method', asked, methods)}")
    return "caruana" if "caruana" in methods else methods[0]


def _metrics_for(config: Keys, regression: bool) -> list[str]:
    """The config's metrics that suit the task, and the usual ones. The first leads."""
    named = config.metrics if "metrics" in config.model_fields_set else []
    usual = ["rmse"] if regression else ["log_loss", "error"]
    entries = dict.fromkeys([*named, *usual, *config.blending.also_for])
    return [entry for entry in entries if metric_named(entry).for_regression == regression]


def _contests(plan: Plan, config: Keys) -> list[Contest]:
    contests = []
    for regression in (False, True):
        splits = {
            name: _splits_of(plan, config, name)
            for name in common.dataset_names(plan)
            if common.source_of(plan, name).is_regression == regression
        }
        leading, *others = _metrics_for(config, regression)
        if splits:
            contests.append(Contest(leading, "", splits))
        for entry in [leading, *others]:
            if not splits and entry in {*config.metrics, *config.blending.also_for} - {"error"}:
                task = "a continuous target" if regression else "classes"
                raise UserError(f"metrics: {entry} needs {task}, which no data set here has.")
            if splits and entry != leading and entry in config.blending.also_for:
                contests.append(Contest(entry, f"[{metric_named(entry).name}]", splits))
    return contests


def _splits_of(plan: Plan, config: Keys, dataset: str) -> int:
    given = config.blending.predictions.get(dataset)
    return 1 if given and given.test else common.splits_of(plan, dataset)


def _add_predictions(plan: Plan, config: Keys, dataset: str) -> int:
    """Add the stages that make the members' predictions, and return about how many there are."""
    chosen = config.blending
    source = common.source_of(plan, dataset)
    if source.holds_votes or dataset in chosen.predictions:
        return _add_given(plan, config, dataset)
    if chosen.members is None:
        members = default_members(source.is_regression)
    elif not (members := members_for(chosen.members, source.is_regression)):
        kind = "regressor" if source.is_regression else "classifier"
        raise UserError(f"blending.members has no {kind}, which the data set {dataset} needs.")
    add_members(plan, dataset, members, chosen.folds)
    return len(members)


def _add_given(plan: Plan, config: Keys, dataset: str) -> int:
    given = config.blending.predictions.get(dataset, MadeElsewhere())
    source = common.source_of(plan, dataset)
    settings = GivenMembersSettings(common.splitting_of(plan, dataset), given.cost, None, {})
    content = None
    if given.test:
        with about(f"blending.predictions.{dataset}.test: {given.test}"):
            if source.holds_votes:
                raise UserError("a data set of votes takes its test rows as test_votes.")
            if config.label_noise or config.resampling.splits:
                raise UserError("it fixes one split. Remove it, or label_noise and resampling.")
            path = checked_file(Path(given.test).expanduser())
        settings = replace(settings, test=str(path), recipe=source.recipe)
        content = file_digest(path)
    columns = common.facts_of(plan, dataset).summary["features"]
    plan.add(
        "given_members",
        "given",
        settings,
        blocks=plan.blocks(_splits_of(plan, config, dataset)),
        depends_on=content,
        members=columns,
        dataset=dataset,
    )
    return int(columns)


def _add_methods(plan: Plan, config: Keys, dataset: str, contest: Contest, n_members: int) -> None:
    chosen = config.blending
    metrics = _metrics_for(config, common.source_of(plan, dataset).is_regression)
    metrics = list(dict.fromkeys([contest.metric, *metrics]))
    for name, spec in sorted(chosen.methods.items()):
        max_cost = chosen.max_cost if spec.max_cost is None else spec.max_cost
        settings = BlendStepSettings(
            use=spec.use or name,
            params=spec.params,
            metric=contest.metric,
            size=spec.size or chosen.size,
            max_cost=max_cost if spec.costs else None,
            sees_costs=spec.costs,
            folds=chosen.folds if spec.cross_validate else None,
            seed=config.seed,
        )
        code = [reference_digest(own) for own in (settings.use, *metrics[:1]) if is_reference(own)]
        method = name + contest.suffix
        scoring = [reference_digest(entry) for entry in metrics if is_reference(entry)]
        for rule, own, depends_on in (
            ("blend", settings, [common.library_versions(), version("cma"), code]),
            ("evaluate_blend", EvaluateBlendSettings(method, metrics), scoring),
        ):
            plan.add(
                rule,
                method,
                own,
                blocks=plan.blocks(contest.splits[dataset]),
                depends_on=depends_on,
                members=n_members,
                dataset=dataset,
                method=method,
            )
