#!/bin/sh
# Prints the line coverage of src/regalloc under the allocator's own tests, and fails below 95%.
# Usage: scripts/coverage.sh [BUILD_DIR]. Needs gcc; leaves annotated sources in BUILD_DIR/gcov.
set -eu
cd "$(dirname "$0")/.."
build=${1:-build/coverage}
jobs=${JOBS:-$(nproc)}

cmake -S . -B "$build" --log-level=WARNING -DCMAKE_C_COMPILER=gcc -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS=--coverage -DPHIAL_TESTS=ON
set -- phial-alloc-command
for source in tests/regalloc/test_*.c; do
    name=${source##*/test_}
    set -- "$@" "regalloc.${name%.c}"
done
cmake --build "$build" -j "$jobs" --target "$@"
find "$build" -name '*.gcda' -delete
ctest --test-dir "$build" -j "$jobs" -R '^regalloc\.' -E one-file --output-on-failure

mkdir -p "$build/gcov"
cd "$build/gcov"
find ../CMakeFiles/phial-objects.dir/src/regalloc -name '*.gcno' -exec gcov {} + | awk -F"[':% ]+" '
    /^File/ { file = $0; wanted = sub(/.*src\/regalloc\//, "", file); sub(/.$/, "", file) }
    /^Lines/ && wanted {
        printf "%6.1f%% of %4d  %s\n", $3, $5, file
        run += $3 * $5; lines += $5; wanted = 0
    }
    END { printf "%6.1f%% of %4d  in all\n", run / lines, lines; exit run / lines < 95 }'
