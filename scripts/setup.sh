#!/bin/sh
# From a fresh Debian 12 to a running example, or to passing tests.
set -eu
cd "$(dirname "$0")/.."

case "${1-}" in
example)
    scripts/apt-install.sh gcc libc6-dev musl-tools make cmake
    make
    set -x
    build/phial -o build/primes.s examples/primes.ssa
    cc -o build/primes build/primes.s
    build/primes
    ;;
test)
    scripts/apt-install.sh gcc g++ libc6-dev musl-tools make cmake pkgconf libcmocka-dev python3 git \
        clang tcc lld lld-19 llvm gdb gdb-multiarch qemu-user \
        gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-riscv64-linux-gnu libc6-dev-riscv64-cross \
        wine64 g++-mingw-w64-x86-64-posix
    # These are large, so only CI insists on the tests that need them.
    if [ "${CI-}" = true ]; then
        scripts/apt-install.sh chromium firefox-esr
        command -v node >/dev/null || scripts/apt-install.sh nodejs
    fi
    make test
    ;;
*)
    echo "usage: $0 example|test" >&2
    exit 1
    ;;
esac
