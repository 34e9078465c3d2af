rule prune:
    """Select members with one method. No test file is among the inputs."""
    input:
        validation=upstream(rules.votes.output.validation),
        train=upstream(rules.votes.output.train, if_needed="train"),
        mixed=upstream(rules.mix.output, if_needed="mixed"),
    output:
        f"{results}/{{dataset}}/prune/{{method}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/prune/{{method}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=40),
    run:
        run_job(plan, wildcards, input, output, log)


rule evaluate:
    """Score one method's selections."""
    input:
        selection=upstream(rules.prune.output),
        validation=upstream(rules.votes.output.validation),
        test=upstream(rules.votes.output.test),
    output:
        f"{results}/{{dataset}}/evaluate/{{method}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/evaluate/{{method}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=1, per_million_votes=2),
    run:
        run_job(plan, wildcards, input, output, log)


rule retrain:
    """Fit a new forest of the pruned size, as a reference."""
    input:
        data=upstream(rules.read.output),
        pool=upstream(rules.train.output),
        selection=upstream(rules.prune.output),
        variants=upstream(rules.evaluate.output, if_needed="variants"),
    output:
        f"{results}/{{dataset}}/retrain/{{method}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/retrain/{{method}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=20, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule scores:
    """Gather all scores of one pool, and choose among each swept method's variants."""
    input:
        evaluated=upstream(rules.evaluate.output),
        retrained=upstream(rules.retrain.output),
    output:
        f"{results}/_summary/scores/{{pool}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/scores/{{pool}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule statistics:
    """Rank and test the pruners of one pool."""
    input:
        scores=upstream(rules.scores.output),
    output:
        f"{results}/_summary/statistics/{{pool}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/statistics/{{pool}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule pruning_section:
    """Draw the tables and figures that compare the pruners."""
    input:
        scores=upstream(rules.scores.output),
        statistics=upstream(rules.statistics.output),
        validation=upstream(rules.votes.output.validation),
        test=upstream(rules.votes.output.test),
    output:
        f"{results}/_summary/pruning_section/{{pool}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/pruning_section/{{pool}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule sweep_section:
    """Show how the scores change with each swept value."""
    input:
        scores=upstream(rules.scores.output),
    output:
        f"{results}/_summary/sweep_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/sweep_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


sections += [rules.pruning_section.output, rules.sweep_section.output]
