# ensprune: data sets x splits x methods, from training to the report.
# A path's {fingerprint} stands for the settings, code and inputs behind it: see studies/plan.py.

from workflow_lib.runtime.jobs import run_job
from workflow_lib.runtime.report_outputs import mark
from workflow_lib.runtime.resources import submission
from workflow_lib.runtime.supervisor import Supervisor

supervisor = Supervisor(workflow, config)
planner = supervisor.planner
outputs = supervisor.outputs
estimated = supervisor.resources.estimated
plan = planner.plan
results = plan.results
upstream = plan.upstream
sections = []  # Each study adds the outputs that are its part of the report.


wildcard_constraints:
    fingerprint="[0-9a-f]{12}",
    block="all|splits-[0-9]+-[0-9]+",


rule all:
    input:
        lambda _: rules.report.output,
    localrule: True


include: "rules/pools.smk"
include: "rules/pruning.smk"
include: "rules/dep_paper.smk"
include: "rules/vote_tests.smk"
include: "rules/shrink.smk"
include: "rules/blending.smk"
include: "rules/report.smk"


rule pools:
    """Stop after training and voting."""
    input:
        planner.files(rules.votes.output),
    localrule: True


rule selections:
    """Stop after pruning."""
    input:
        planner.files(rules.prune.output),
    localrule: True


rule tables:
    """Stop after the statistics."""
    input:
        planner.files(rules.statistics.output, rules.paper_statistics.output),
    localrule: True


onstart:
    supervisor.start()


onerror:
    supervisor.salvage()
