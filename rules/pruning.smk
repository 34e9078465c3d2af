rule prune:
    """Select members with one method."""
    input:
        unpack(plan.inputs("prune")),
    output:
        plan.output("prune"),
    log:
        plan.log("prune"),
    params:
        job=plan.job("prune"),
    run:
        run_job(params.job, input, output, log)


rule evaluate:
    """Score the selections."""
    input:
        unpack(plan.inputs("evaluate")),
    output:
        plan.output("evaluate"),
    log:
        plan.log("evaluate"),
    params:
        job=plan.job("evaluate"),
    run:
        run_job(params.job, input, output, log)


rule retrain:
    """Fit a new forest of the pruned size, as a reference."""
    input:
        unpack(plan.inputs("retrain")),
    output:
        plan.output("retrain"),
    log:
        plan.log("retrain"),
    params:
        job=plan.job("retrain"),
    run:
        run_job(params.job, input, output, log)


rule scores:
    """Gather all scores of one pool."""
    input:
        unpack(plan.inputs("scores")),
    output:
        plan.output("scores"),
    log:
        plan.log("scores"),
    params:
        job=plan.job("scores"),
    run:
        run_job(params.job, input, output, log)
