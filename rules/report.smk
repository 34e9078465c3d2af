rule report:
    """Write the page, the tables and the figures."""
    input:
        **plan.report_inputs,
    output:
        page=report(
            f"{plan.reports}/index.html",
            caption="captions/page.rst",
            category="Report",
            labels={"content": "Findings, tables and figures"},
        ),
        scores=report(
            f"{plan.reports}/scores.csv",
            caption="captions/scores.rst",
            category="Report",
            labels={"content": "Scores"},
        ),
        stamp=plan.stamp,
    log:
        f"{plan.results}/report.log",
    params:
        job=plan.report_job,
    run:
        run_job(params.job, input, output, log)
