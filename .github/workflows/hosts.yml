# The systems that .ci/run can only build for, or emulate.
name: Hosts

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, cc: clang, cxx: clang++ }
          - { runner: macos-15-intel, cc: clang, cxx: clang++ }
          - { runner: windows-2025, cc: gcc, cxx: g++ }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      CC: ${{ matrix.cc }}
      CXX: ${{ matrix.cxx }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: cmake -S tests/hosts -B build-host -G Ninja -DCMAKE_C_FLAGS=-O2
      - run: cmake --build build-host
      - run: python tests/hosts/check.py build-host

      - name: Install and uninstall
        if: runner.os == 'macOS'
        run: |
          make install DESTDIR="$RUNNER_TEMP/stage"
          "$RUNNER_TEMP/stage/usr/local/bin/phial" --run examples/primes.ssa
          make uninstall DESTDIR="$RUNNER_TEMP/stage"

      - name: Microsoft's compiler and linker
        if: runner.os == 'Windows'
        shell: cmd
        run: |
          set "vswhere=%ProgramFiles(x86)%\Microsoft Visual Studio\Installer\vswhere.exe"
          for /f "usebackq delims=" %%i in (`"%vswhere%" -latest -property installationPath`) do set "studio=%%i"
          call "%studio%\VC\Auxiliary\Build\vcvars64.bat" || exit /b 1
          python scripts\one_file.py . || exit /b 1
          cl /nologo /std:c11 /utf-8 /O2 /Iinclude examples\first.c phial_regalloc.c || exit /b 1
          first.exe || exit /b 1
          build-host\phial.exe -c -o primes.obj examples\primes.ssa || exit /b 1
          link /nologo primes.obj libcmt.lib legacy_stdio_definitions.lib || exit /b 1
          primes.exe
