rule read:
    """Read and check one data set."""
    input:
        unpack(plan.inputs("read")),
    output:
        plan.output("read"),
    log:
        plan.log("read"),
    params:
        job=plan.job("read"),
    run:
        run_job(params.job, input, output, log)


rule train:
    """Fit a pool on the training part of each split."""
    input:
        unpack(plan.inputs("train")),
    output:
        plan.output("train"),
    log:
        plan.log("train"),
    params:
        job=plan.job("train"),
    run:
        run_job(params.job, input, output, log)


rule votes:
    """Ask each member about each row. A file per part keeps test rows from the pruners."""
    input:
        unpack(plan.inputs("votes")),
    output:
        train=plan.output("votes", "train"),
        validation=plan.output("votes", "validation"),
        test=plan.output("votes", "test"),
    log:
        plan.log("votes"),
    params:
        job=plan.job("votes"),
    run:
        run_job(params.job, input, output, log)


rule mix:
    """Ask each member about mixes of validation rows, if a method wants that."""
    input:
        unpack(plan.inputs("mix")),
    output:
        plan.output("mix"),
    log:
        plan.log("mix"),
    params:
        job=plan.job("mix"),
    run:
        run_job(params.job, input, output, log)
