rule fit_member:
    """Train one member on folds. A file per part keeps test rows from the methods."""
    input:
        data=upstream(rules.read.output),
    output:
        out_of_fold=f"{results}/{{dataset}}/fit_member/{{member}}-{{fingerprint}}/{{block}}.oof.npz",
        test=f"{results}/{{dataset}}/fit_member/{{member}}-{{fingerprint}}/{{block}}.test.npz",
    log:
        f"{results}/{{dataset}}/fit_member/{{member}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=10, per_million_votes=100, fits=True),
    run:
        run_job(plan, wildcards, input, output, log)


rule members:
    """Stop after the blending study's members are trained."""
    input:
        lambda _: plan.files(rules.fit_member.output),
    localrule: True
