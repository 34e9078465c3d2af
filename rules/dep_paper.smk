rule paper_statistics:
    """Make the comparisons of the DEP paper's tables, and judge its claims about them."""
    input:
        scores=upstream(rules.scores.output),
    output:
        f"{results}/_summary/paper_statistics/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/paper_statistics/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule combinations:
    """Score random combinations under each strategy for DEP's first stage."""
    output:
        f"{results}/{{dataset}}/combinations/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/combinations/{{label}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=20, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule paper_section:
    """Draw the DEP paper's tables and figures, and list its claims."""
    input:
        statistics=upstream(rules.paper_statistics.output),
        combinations=upstream(rules.combinations.output),
        validation=upstream(rules.votes.output.validation),
        test=upstream(rules.votes.output.test),
    output:
        f"{results}/_summary/paper_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/paper_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


sections += [rules.paper_section.output]
