rule shrink:
    """Fit a model, shrink it to each target, and score it beside its first trees."""
    input:
        data=upstream(rules.read.output),
    output:
        f"{results}/{{dataset}}/shrink/{{model}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/shrink/{{model}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=20, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule shrink_rivals:
    """Tune and train the small models that a user could make instead."""
    input:
        data=upstream(rules.read.output),
    output:
        f"{results}/{{dataset}}/shrink_rivals/{{model}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/shrink_rivals/{{model}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=60, per_million_votes=200, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule shrink_section:
    """Draw the tables and figures of the shrink study."""
    input:
        scores=upstream(rules.shrink.output),
        rivals=upstream(rules.shrink_rivals.output),
    output:
        f"{results}/_summary/shrink_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/shrink_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


sections += [rules.shrink_section.output]
