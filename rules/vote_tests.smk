rule limit:
    """Count the test votes of a very large ensemble, without keeping its members."""
    input:
        data=upstream(rules.read.output),
    output:
        f"{results}/{{dataset}}/limit/{{pool}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/limit/{{pool}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=20, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule sizing:
    """Grow an ensemble until each sizing rule finds it large enough."""
    input:
        data=upstream(rules.read.output),
    output:
        f"{results}/{{dataset}}/sizing/{{pool}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/sizing/{{pool}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=20, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule active_learning:
    """Label the most difficult rows first, or random ones, and score each round."""
    input:
        data=upstream(rules.read.output),
    output:
        f"{results}/{{dataset}}/active_learning/{{pool}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/active_learning/{{pool}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=20, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule independence_section:
    """Check that votes on a row are independent, and errors over rows are not."""
    input:
        votes=upstream(rules.votes.output.test),
    output:
        f"{results}/_summary/independence_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/independence_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule difficult_instances_section:
    """Compare the error on difficult rows with that on the rest."""
    input:
        votes=upstream(rules.votes.output.test),
    output:
        f"{results}/_summary/difficult_instances_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/difficult_instances_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule active_learning_section:
    """Draw the learning curves."""
    input:
        curves=upstream(rules.active_learning.output),
    output:
        f"{results}/_summary/active_learning_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/active_learning_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule early_stopping_section:
    """Compare early stopping with a fixed ensemble and with the limit."""
    input:
        votes=upstream(rules.votes.output.test),
        limit=upstream(rules.limit.output),
    output:
        f"{results}/_summary/early_stopping_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/early_stopping_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule adequate_size_section:
    """Compare the sizing rules, and check the laws behind them."""
    input:
        sizing=upstream(rules.sizing.output),
        limit=upstream(rules.limit.output),
    output:
        f"{results}/_summary/adequate_size_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/adequate_size_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


sections += [
    rules.independence_section.output,
    rules.difficult_instances_section.output,
    rules.active_learning_section.output,
    rules.early_stopping_section.output,
    rules.adequate_size_section.output,
]
