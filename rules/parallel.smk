rule limit:
    """Count the test votes of a very large ensemble, without keeping its members."""
    input:
        unpack(plan.inputs("limit")),
    output:
        plan.output("limit"),
    log:
        plan.log("limit"),
    params:
        job=plan.job("limit"),
    run:
        run_job(params.job, input, output, log)


rule sizing:
    """Grow an ensemble until each sizing rule finds it large enough."""
    input:
        unpack(plan.inputs("sizing")),
    output:
        plan.output("sizing"),
    log:
        plan.log("sizing"),
    params:
        job=plan.job("sizing"),
    run:
        run_job(params.job, input, output, log)


rule active_learning:
    """Label the most difficult rows first, or random ones, and score each round."""
    input:
        unpack(plan.inputs("active_learning")),
    output:
        plan.output("active_learning"),
    log:
        plan.log("active_learning"),
    params:
        job=plan.job("active_learning"),
    run:
        run_job(params.job, input, output, log)


rule independence_section:
    """Check that votes on a row are independent, and errors over rows are not."""
    input:
        unpack(plan.inputs("independence_section")),
    output:
        plan.output("independence_section"),
    log:
        plan.log("independence_section"),
    params:
        job=plan.job("independence_section"),
    run:
        run_job(params.job, input, output, log)


rule difficult_instances_section:
    """Compare the error on difficult rows with that on the rest."""
    input:
        unpack(plan.inputs("difficult_instances_section")),
    output:
        plan.output("difficult_instances_section"),
    log:
        plan.log("difficult_instances_section"),
    params:
        job=plan.job("difficult_instances_section"),
    run:
        run_job(params.job, input, output, log)


rule active_learning_section:
    """Draw the learning curves."""
    input:
        unpack(plan.inputs("active_learning_section")),
    output:
        plan.output("active_learning_section"),
    log:
        plan.log("active_learning_section"),
    params:
        job=plan.job("active_learning_section"),
    run:
        run_job(params.job, input, output, log)


rule early_stopping_section:
    """Compare early stopping with a fixed ensemble and with the limit."""
    input:
        unpack(plan.inputs("early_stopping_section")),
    output:
        plan.output("early_stopping_section"),
    log:
        plan.log("early_stopping_section"),
    params:
        job=plan.job("early_stopping_section"),
    run:
        run_job(params.job, input, output, log)


rule adequate_size_section:
    """Compare the sizing rules, and check the laws behind them."""
    input:
        unpack(plan.inputs("adequate_size_section")),
    output:
        plan.output("adequate_size_section"),
    log:
        plan.log("adequate_size_section"),
    params:
        job=plan.job("adequate_size_section"),
    run:
        run_job(params.job, input, output, log)
