#!/bin/sh
# Prints which tool finds each planted bug, as a Markdown table. Fails if a tool faults a fixed twin.
# usage: sh tests/corpus/table.sh     It builds in build/release and build/tsan.
set -eu
cd "$(dirname "$0")/../.."

# build PRESET TARGET...
build() {
    preset=$1
    shift
    { cmake --preset "$preset" && cmake --build --preset "$preset" --target "$@"; } >build/corpus.log 2>&1 || {
        cat build/corpus.log >&2
        exit 1
    }
}

mkdir -p build
build release corpus corpus_audited
build tsan corpus

cd build/release/tests/corpus
./corpus harness >harness.tsv
./corpus_audited audit >audit.tsv
./corpus shuffle >shuffle.tsv
TSAN_OPTIONS=halt_on_error=1 ../../../tsan/tests/corpus/corpus tsan >tsan.tsv

paste harness.tsv audit.tsv shuffle.tsv tsan.tsv | awk -F '\t' '
BEGIN { print "| bug | what is wrong | harness | audit | shuffle | TSan |\n|---|---|---|---|---|---|" }
{
    printf "| `%s` | %s |", $1, $2
    for (i = 3; i <= NF; i += 3) {
        printf " %s |", $i == "missed" ? "-" : $i
        found[i] += $i != "missed"
    }
    print ""
}
END { printf "| **found** | of %d | %d | %d | %d | %d |\n", NR, found[3], found[6], found[9], found[12] }'
