#!/bin/bash
# lint.sh BUILD: runs the formatters and linters; BUILD is a folder configured with the tests.
set -euo pipefail
build=$(realpath "$1")
cd "$(dirname "$0")/.."

tracked() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

set -x
tracked '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
tracked '*.sh' .ci/run | xargs -0 shellcheck
actionlint
ruff format --check
ruff check
mypy
npm ci --silent --no-audit --no-fund
npm run --silent lint
(
    cd bindings/rust
    cargo fmt --check
    rustfmt --edition 2024 --check wasmtime/src/main.rs wasmtime/regalloc2/src/lib.rs
    rustfmt --edition 2024 --check ../../bench/peers/cranelift/src/lib.rs
    cargo clippy --quiet --locked --all-targets -- -D warnings
)
# With assertions on, so that the analyser knows what they know. The drivers of the benchmark's
# programs and peers need headers from outside the project.
tracked '*.c' ':!bench/programs' ':!bench/peers' ':!src/host/apple' ':!src/host/windows' \
    ':!cmd/system/windows' | xargs -0 -n 4 -P "${JOBS:-$(nproc)}" \
    clang-tidy --quiet -p "$build" --extra-arg=-UNDEBUG --extra-arg=-fno-caret-diagnostics
# Other hosts' files, with mingw's headers and with zig's.
flags=(-std=c11 -Iinclude -Isrc -fno-caret-diagnostics)
clang-tidy --quiet src/host/windows/*.c cmd/system/windows/*.c -- "${flags[@]}" --target=x86_64-w64-mingw32
zig=$(python3 -c 'import ziglang; print(ziglang.__path__[0])')
clang-tidy --quiet src/host/apple/*.c -- "${flags[@]}" --target=arm64-apple-macos11 -nostdlibinc \
    -isystem "$zig/lib/libc/include/any-darwin-any"
