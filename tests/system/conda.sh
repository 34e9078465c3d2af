#!/usr/bin/env bash
# `make test-conda`: build envs/conda.yaml, and run a study in it.
source "$(dirname "$0")/common.sh"
conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    { echo "This test needs micromamba, mamba or conda." >&2; exit 1; }

"$conda" env create --yes --quiet --prefix "$scratch/env" --file "$checkout/envs/conda.yaml"
"$scratch/env/bin/python" -m pip install --quiet --no-deps "$checkout"
study conda "$scratch/env/bin/ensprune" run
