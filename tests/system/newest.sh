#!/usr/bin/env bash
# `make test-newest`: the tests that touch other libraries' models, with the newest release of
# each that pyproject.toml allows. Some of those need Python 3.13, which this script finds.
source "$(dirname "$0")/common.sh"
env=$checkout/.venv-newest

is_new() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 13))' 2> /dev/null
}

# Prints a new Python: NEWEST_PYTHON, one on PATH or in pyenv, or one from uv or conda-forge.
new_python() {
    local python
    for python in "${NEWEST_PYTHON:-}" python3.{13,14,15} python3 \
        "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[3-9]*/bin/python; do
        if is_new "$python"; then
            echo "$python"
            return
        fi
    done
    if command -v micromamba > /dev/null; then
        micromamba create --yes --quiet --prefix "$env-python" --channel conda-forge python=3.13 >&2
        echo "$env-python/bin/python"
    elif command -v uv > /dev/null; then
        uv python install 3.13 >&2
        uv python find 3.13
    else
        echo "These tests need Python 3.13 or newer. Name one in NEWEST_PYTHON." >&2
        return 1
    fi
}

if ! is_new "$env/bin/python"; then
    python=$(new_python)
    "$python" -m venv --clear "$env"
fi
# No imbalanced-learn, which holds scikit-learn back. XGBoost's build for CPUs is far smaller.
"$env/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
    --upgrade --upgrade-strategy eager --editable "$checkout[lightgbm,onnx]" \
    xgboost-cpu pytest pytest-xdist
"$env/bin/python" -m pip freeze | grep -iE '^(lightgbm|numpy|pandas|scikit-learn|xgboost-cpu)=='

cd "$checkout"
if [ $# = 0 ]; then
    set -- tests/trees tests/estimators/test_reading_faults.py \
        tests/model_files/test_{export,onnx,students}.py tests/shrinking/test_{guarantees,teachers}.py
fi
OMP_NUM_THREADS=1 "$env/bin/pytest" --quiet -n auto --maxprocesses 4 --dist loadgroup "$@"
