# A thin layer over CMake, for GNU's make and the BSDs'. `make` leaves the optimised commands in build/.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || sysctl -n hw.ncpu)
CMAKE_FLAGS ?=

# On Linux, build/phial is static. What is installed is not, unless the second is ON.
PHIAL_STATIC ?= ON
PHIAL_INSTALL_STATIC ?= OFF

# Flags that are not given stay as they were, so that `make install` does not compile everything again.
configure = compiling="$${CPPFLAGS:+$$CPPFLAGS }$$CFLAGS"; \
	cmake -S . -B $(BUILD) --log-level=WARNING -DPHIAL_LTO=ON -DPHIAL_STATIC=$(PHIAL_STATIC) \
	-DPHIAL_INSTALL_STATIC=$(PHIAL_INSTALL_STATIC) $${compiling:+"-DCMAKE_C_FLAGS=$$compiling"} \
	$${LDFLAGS:+"-DCMAKE_EXE_LINKER_FLAGS=$$LDFLAGS" "-DCMAKE_SHARED_LINKER_FLAGS=$$LDFLAGS"} \
	$(CMAKE_FLAGS)
build = GNUMAKEFLAGS=--no-print-directory cmake --build $(BUILD) -j $(JOBS)

.PHONY: all test examples installed install uninstall package one-file lint bench bench-regalloc clean
.NOTPARALLEL:

all:
	$(configure)
	$(build) --target phial-commands

test:
	$(configure) -DPHIAL_TESTS=ON
	$(build)
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

examples:
	$(configure)
	$(build) --target phial-run-examples

installed:
	$(configure)
	$(build) --target phial-installed

install: installed
	DESTDIR='$(DESTDIR)' cmake --install $(BUILD) --prefix '$(PREFIX)'

uninstall: installed
	DESTDIR='$(DESTDIR)' cmake -D BUILD=$(BUILD) -D PREFIX='$(PREFIX)' -P cmake/uninstall.cmake

package: all
	$(build) --target package

one-file:
	scripts/one_file.py $(BUILD)/one-file

# clang-tidy does not know all the options that a release is compiled with.
lint:
	cmake -S . -B $(BUILD)/lint --log-level=WARNING -DPHIAL_TESTS=ON -DCMAKE_BUILD_TYPE=None
	JOBS=$(JOBS) scripts/lint.sh $(BUILD)/lint

# make bench QBE=path/to/qbe IR=folder MIR=folder CRANELIFT=folder [FIGURES="compile run"]
# See bench/run.py --help.
bench: all
	$(build) --target phial
	bench/run.py $(BUILD)/phial $(FIGURES) $${QBE:+--qbe "$$QBE"} $${IR:+--ir "$$IR"} \
		$${MIR:+--mir "$$MIR"} $${CRANELIFT:+--cranelift "$$CRANELIFT"}

bench-regalloc:
	scripts/wasm_bench.py regalloc $(ARGS)

clean:
	rm -rf $(BUILD)
