rule shrink_full:
    """Fit the full model. A file per part keeps test rows from the methods."""
    input:
        data=upstream(rules.read.output),
    output:
        train=f"{results}/{{dataset}}/shrink_full/{{model}}-{{fingerprint}}/{{block}}.train.npz",
        models=f"{results}/{{dataset}}/shrink_full/{{model}}-{{fingerprint}}/{{block}}.models.npz",
        test=f"{results}/{{dataset}}/shrink_full/{{model}}-{{fingerprint}}/{{block}}.test.npz",
    log:
        f"{results}/{{dataset}}/shrink_full/{{model}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=20, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule shrink:
    """Make the full model smaller with one method. No test file is among the inputs."""
    input:
        train=upstream(rules.shrink_full.output.train),
        full=upstream(rules.shrink_full.output.models),
    output:
        f"{results}/{{dataset}}/shrink/{{method}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/shrink/{{method}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=60, per_million_votes=40, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule shrink_rivals:
    """Tune and train the small models that a user could make instead."""
    input:
        train=upstream(rules.shrink_full.output.train),
        full=upstream(rules.shrink_full.output.models),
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


rule shrink_scores:
    """Score the full model and its first trees, the rivals, or one method's models."""
    input:
        full=upstream(rules.shrink_full.output.models, if_needed="full"),
        small=upstream(rules.shrink.output, rules.shrink_rivals.output),
        test=upstream(rules.shrink_full.output.test),
    output:
        f"{results}/{{dataset}}/shrink_scores/{{method}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/shrink_scores/{{method}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=5, per_million_votes=2),
    run:
        run_job(plan, wildcards, input, output, log)


rule shrink_section:
    """Draw the tables and figures of the shrink study."""
    input:
        scores=upstream(rules.shrink_scores.output),
    output:
        f"{results}/_summary/shrink_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/shrink_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


sections += [rules.shrink_section.output]
