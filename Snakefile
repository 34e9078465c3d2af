# ensprune: data sets x splits x methods, from training to the report.

from workflow_lib.runtime.jobs import run_job
from workflow_lib.runtime.supervisor import Supervisor

supervisor = Supervisor(workflow, config)
plan = supervisor.plan


rule all:
    input:
        f"{plan.reports}/index.html",
        f"{plan.reports}/scores.csv",
        plan.stamp,


include: "rules/pools.smk"
include: "rules/pruning.smk"
include: "rules/comparison.smk"
include: "rules/parallel.smk"
include: "rules/shrinking.smk"
include: "rules/report.smk"


onstart:
    supervisor.sweep()


onerror:
    supervisor.salvage()
