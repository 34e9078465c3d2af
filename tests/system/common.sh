# What the system tests share. Each works in a scratch folder outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
export ENSPRUNE_OFFLINE=1
unset PYTHONPATH

remove_scratch() {
    chmod -R u+w "$scratch"
    rm -rf "$scratch"
}
trap remove_scratch EXIT

# study FOLDER COMMAND...: run COMMAND in a new folder whose config.yaml is the small study.
study() {
    local folder=$scratch/$1
    shift
    mkdir -p "$folder"
    cp "$checkout/tests/system/study.yaml" "$folder/config.yaml"
    (cd "$folder" && "$@")
    test -s "$folder/reports/small/index.html"
    test "$(grep -c ',dep,' "$folder/reports/small/scores.csv")" = 6
}

# same_scores FOLDER FOLDER
same_scores() {
    cmp "$scratch/$1/reports/small/scores.csv" "$scratch/$2/reports/small/scores.csv"
    echo "The scores of $1 and $2 are the same, byte for byte."
}
