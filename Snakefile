"""ensprune: data sets x splits x methods, from training to the report."""

from workflow_lib.plan.study import plan_study
from workflow_lib.runtime.jobs import run_job

plan = plan_study(config)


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


onsuccess:
    print(f"Report: {plan.reports}/index.html")
