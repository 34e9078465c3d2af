rule statistics:
    """Rank and test the pruners of one pool."""
    input:
        unpack(plan.inputs("statistics")),
    output:
        plan.output("statistics"),
    log:
        plan.log("statistics"),
    params:
        job=plan.job("statistics"),
    run:
        run_job(params.job, input, output, log)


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


rule paper_statistics:
    """Make the comparisons of the DEP paper's tables and of its Figure 4."""
    input:
        unpack(plan.inputs("paper_statistics")),
    output:
        plan.output("paper_statistics"),
    log:
        plan.log("paper_statistics"),
    params:
        job=plan.job("paper_statistics"),
    run:
        run_job(params.job, input, output, log)


rule combinations:
    """Score random combinations under each strategy for DEP's first stage."""
    input:
        unpack(plan.inputs("combinations")),
    output:
        plan.output("combinations"),
    log:
        plan.log("combinations"),
    params:
        job=plan.job("combinations"),
    run:
        run_job(params.job, input, output, log)


rule paper_section:
    """Draw the DEP paper's tables and figures, and judge its claims."""
    input:
        unpack(plan.inputs("paper_section")),
    output:
        plan.output("paper_section"),
    log:
        plan.log("paper_section"),
    params:
        job=plan.job("paper_section"),
    run:
        run_job(params.job, input, output, log)
