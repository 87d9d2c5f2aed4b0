# A thin layer over CMake. `make` leaves the optimised commands in build/.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

configure = cmake -S . -B $(BUILD) --log-level=WARNING -DPHIAL_LTO=ON -DPHIAL_STATIC=ON $(CMAKE_FLAGS)
build = cmake --build $(BUILD) -j $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all test examples install package one-file lint bench bench-regalloc clean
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

install: all
	$(build) --target phial phial-shared
	cmake --install $(BUILD) --prefix '$(PREFIX)'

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
	bench/run.py $(BUILD)/phial $(FIGURES) $(if $(QBE),--qbe '$(QBE)') $(if $(IR),--ir '$(IR)') \
		$(if $(MIR),--mir '$(MIR)') $(if $(CRANELIFT),--cranelift '$(CRANELIFT)')

bench-regalloc:
	scripts/wasm_bench.py regalloc $(ARGS)

clean:
	rm -rf $(BUILD)
