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


rule given_members:
    """Check predictions that were made elsewhere, and store them as those of trained members."""
    input:
        data=upstream(rules.read.output),
    output:
        out_of_fold=f"{results}/{{dataset}}/given_members/{{label}}-{{fingerprint}}/{{block}}.oof.npz",
        test=f"{results}/{{dataset}}/given_members/{{label}}-{{fingerprint}}/{{block}}.test.npz",
    log:
        f"{results}/{{dataset}}/given_members/{{label}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=2, per_million_votes=2),
    run:
        run_job(plan, wildcards, input, output, log)


rule blend:
    """Find weights with one method. No test file is among the inputs."""
    input:
        out_of_fold=upstream(
            rules.fit_member.output.out_of_fold, rules.given_members.output.out_of_fold
        ),
    output:
        f"{results}/{{dataset}}/blend/{{method}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/blend/{{method}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=30, per_million_votes=200),
    run:
        run_job(plan, wildcards, input, output, log)


rule evaluate_blend:
    """Score one method's blends, and their fronts, on the test rows."""
    input:
        blend=upstream(rules.blend.output),
        test=upstream(rules.fit_member.output.test, rules.given_members.output.test),
    output:
        f"{results}/{{dataset}}/evaluate_blend/{{method}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/{{dataset}}/evaluate_blend/{{method}}-{{fingerprint}}/{{block}}.log",
    group:
        submission
    resources:
        **estimated(seconds=2, per_million_votes=5),
    run:
        run_job(plan, wildcards, input, output, log)


rule blending_section:
    """Draw the tables and figures that compare the blending methods."""
    input:
        evaluated=upstream(rules.evaluate_blend.output),
    output:
        f"{results}/_summary/blending_section/{{label}}-{{fingerprint}}/{{block}}.npz",
    log:
        f"{results}/_summary/blending_section/{{label}}-{{fingerprint}}/{{block}}.log",
    localrule: True
    run:
        run_job(plan, wildcards, input, output, log)


sections += [rules.blending_section.output]
