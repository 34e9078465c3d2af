#!/usr/bin/env bash
# `make test-install`: the wheel, and then a git URL, in a new environment that nothing writes to.
source "$(dirname "$0")/common.sh"
python=$checkout/.venv/bin/python
env=$scratch/env

install() {
    "$env/bin/python" -m pip install --quiet --disable-pip-version-check \
        --constraint "$checkout/envs/requirements.txt" "$@"
}

# Root ignores permissions, so the install is also searched for anything written.
read_only() {
    chmod -R a-w "$env"
    touch "$scratch/before"
    "$@"
    test -z "$(find "$env" -newer "$scratch/before" | tee -a /dev/stderr)"
    chmod -R u+w "$env"
}

# The wheel is built from the source archive, so this checks both.
"$python" -m build --no-isolation --outdir "$scratch/dist" "$checkout" > /dev/null
"$python" -m venv "$env"
install "$scratch"/dist/*.whl
read_only study wheel "$env/bin/ensprune" run

mkdir "$scratch/starter"
(cd "$scratch/starter" && "$env/bin/ensprune" init && "$env/bin/ensprune" run --dry-run --quiet)

# A repository of its own: the checkout may have uncommitted changes, or no history.
tar -xzf "$scratch"/dist/*.tar.gz -C "$scratch"
repository=$(echo "$scratch"/ensprune-*)
git -C "$repository" init --quiet
git -C "$repository" add .
git -C "$repository" -c user.name=test -c user.email=test@example.invalid commit --quiet -m Test
install --no-deps --force-reinstall "git+file://$repository"
read_only study git "$env/bin/ensprune" run
same_scores wheel git
