rule pruning_section:
    """Draw the tables and figures that compare the pruners."""
    input:
        unpack(plan.inputs("pruning_section")),
    output:
        plan.output("pruning_section"),
    log:
        plan.log("pruning_section"),
    params:
        job=plan.job("pruning_section"),
    run:
        run_job(params.job, input, output, log)
