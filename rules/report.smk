report_inputs = {
    "sections": plan.files(*sections),
    "details": plan.files(rules.evaluate.output, rules.retrain.output),
}
report_stage = supervisor.add_report(report_inputs)


rule report:
    """Write the page, the tables and the figures."""
    input:
        **report_inputs,
        freshness=supervisor.freshness_file(),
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
        stamp=report_stage.paths()[0],
    log:
        f"{results}/report.log",
    localrule: True
    run:
        run_stage(report_stage, WHOLE, input, output, log)
