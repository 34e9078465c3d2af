#!/usr/bin/env bash
# `make test-lowest`: a small study, and the tests of the extras, with every dependency at the
# lowest version that pyproject.toml allows.
source "$(dirname "$0")/common.sh"
env=$checkout/.venv-lowest
export ENSPRUNE_CACHE_DIR=$scratch/cache

"${PYTHON:-python3}" -m venv "$env"
# The SLURM plugin stalls without a controller, and XGBoost's build for CPUs is far smaller.
"$env/bin/python" - "$checkout/pyproject.toml" > "$scratch/lowest.txt" <<'PYTHON'
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
extras = [own for name, own in project["optional-dependencies"].items() if name != "slurm"]
for requirement in sum(extras, project["dependencies"]):
    print(requirement.replace(">=", "==").replace("xgboost", "xgboost-cpu"))
PYTHON
"$env/bin/python" -m pip install --quiet --disable-pip-version-check \
    --requirement "$scratch/lowest.txt" --editable "$checkout" pytest
"$env/bin/python" -m pip check

study lowest "$env/bin/ensprune" run --cores "${CORES:-all}" \
    --config 'studies=[pruning, shrink]' 'shrink={trees: 20, sizes: [2, 5]}'
cd "$checkout"
"$env/bin/pytest" --quiet tests/config tests/data/test_{authority,delimited,formats,sources,table}.py \
    tests/cli/test_data_files.py tests/model_files/test_export.py "$@"
