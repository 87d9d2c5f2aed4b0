#!/bin/sh
# Runs a libFuzzer target under ASan and UBSan. What it finds, and has learnt, stays in build-fuzz.
set -eu
cd "$(dirname "$0")/.."

target=${1-}
if [ ! -f "tests/fuzz/fuzz_$target.c" ]; then
    echo "usage: $0 il|build|alloc_text|profile [SECONDS]" >&2
    exit 1
fi

cmake -S . -B build-fuzz --log-level=WARNING -DPHIAL_TESTS=ON -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_COMPILER=clang \
    -DCMAKE_C_FLAGS="-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
cmake --build build-fuzz -j "$(nproc)" --target "fuzz.$target" oracle.programs regalloc.generate
cd build-fuzz

inputs=inputs-$target
mkdir -p "$inputs"
case $target in
il)
    cp ../tests/e2e/programs/*.ssa ../examples/*.ssa "$inputs"
    for seed in $(seq 20); do
        tests/oracle.programs print "$seed" >"$inputs/$seed"
    done
    ;;
alloc_text)
    for seed in $(seq 200); do
        tests/regalloc.generate "$seed" >"$inputs/$seed"
    done
    ;;
esac
exec "tests/fuzz.$target" -max_total_time="${2-1200}" -max_len=16384 -timeout=20 "$inputs"
