rule read:
    """Read and check one data set."""
    output:
        f"{results}/{{dataset}}/read/{{table}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/read/{{table}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


rule train:
    """Split the rows, and fit a pool on the training part of each split."""
    input:
        data=upstream(rules.read.output),
    output:
        f"{results}/{{dataset}}/train/{{pool}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/train/{{pool}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=20, per_million_votes=20, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule votes:
    """Ask each member about each row. A file per part keeps test rows from the pruners."""
    input:
        data=upstream(rules.read.output),
        pool=upstream(rules.train.output),
    output:
        train=f"{results}/{{dataset}}/votes/{{pool}}-{{fingerprint}}/{{block}}.train.npz",
        validation=f"{results}/{{dataset}}/votes/{{pool}}-{{fingerprint}}/{{block}}.validation.npz",
        test=f"{results}/{{dataset}}/votes/{{pool}}-{{fingerprint}}/{{block}}.test.npz",
    log:
        f"{results}/{{dataset}}/votes/{{pool}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=1, per_million_votes=5),
    run:
        run_job(plan, wildcards, input, output, log)


rule mix:
    """Ask each member about mixes of validation rows, if a method wants that."""
    input:
        data=upstream(rules.read.output),
        pool=upstream(rules.train.output),
    output:
        f"{results}/{{dataset}}/mix/{{pool}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/mix/{{pool}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=2, per_million_votes=1),
    run:
        run_job(plan, wildcards, input, output, log)
