rule report:
    """Write the page, the tables and the figures."""
    input:
        **plan.report_inputs,
    output:
        page=f"{plan.reports}/index.html",
        scores=f"{plan.reports}/scores.csv",
        stamp=plan.stamp,
    log:
        f"{plan.results}/report.log",
    params:
        job=plan.report_job,
    run:
        run_job(params.job, input, output, log)
