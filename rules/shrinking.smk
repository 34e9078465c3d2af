rule shrink:
    """Fit a forest, shrink it to each size, and score it beside its first trees."""
    input:
        unpack(plan.inputs("shrink")),
    output:
        plan.output("shrink"),
    log:
        plan.log("shrink"),
    params:
        job=plan.job("shrink"),
    run:
        run_job(params.job, input, output, log)


rule shrink_section:
    """Draw the tables and figures of the shrink study."""
    input:
        unpack(plan.inputs("shrink_section")),
    output:
        plan.output("shrink_section"),
    log:
        plan.log("shrink_section"),
    params:
        job=plan.job("shrink_section"),
    run:
        run_job(params.job, input, output, log)
