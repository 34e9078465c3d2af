checkpoint made_data:
    """Wait for the data files that other rules make, so that the study can be planned."""
    input:
        outputs.data_inputs,
    output:
        outputs.data_marker,
    log:
        f"{outputs.notes}/made-data.log",
    localrule: True
    run:
        mark(output[0])


details = [rules.evaluate.output, rules.retrain.output]
planner.link(rules, checkpoints.made_data, sections=sections, details=details)
outputs.check_folders()


rule report:
    """Write the page, the tables and the figures."""
    input:
        sections=planner.files(*sections),
        details=planner.files(*details),
        freshness=outputs.freshness,
    output:
        # With `update`, Snakemake leaves it to the step to replace a file that the user has edited.
        page=report(
            update(f"{plan.reports}/index.html"),
            caption="captions/page.rst",
            category="Report",
            labels={"content": "Findings, tables and figures"},
        ),
        scores=report(
            update(f"{plan.reports}/scores.csv"),
            caption="captions/scores.rst",
            category="Report",
            labels={"content": "Scores"},
        ),
    log:
        f"{results}/report.log",
    localrule: True
    run:
        outputs.write(input, output, log)


rule report_file:
    """Offer one table or figure to other rules. Which ones exist depends on the scores."""
    input:
        rules.report.output.page,
    output:
        update(f"{plan.reports}/{{file}}"),
    log:
        f"{outputs.notes}/{{file}}.log",
    wildcard_constraints:
        file=outputs.file_pattern(),
    localrule: True
    run:
        outputs.confirm(wildcards.file, log)
