# Each tests/AREA/test_NAME.c is one cmocka program, named AREA.NAME in CTest. A tool_NAME.c is built
# the same way, and run by scripts or by hand. The other C files go in a library that both can use.
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 3.11 REQUIRED)

file(GLOB_RECURSE helpers CONFIGURE_DEPENDS *.c)
list(FILTER helpers EXCLUDE REGEX "/(test|tool|fuzz)_[^/]*$|/tests/(oracle|package)/")
add_library(test-helpers STATIC ${helpers})
target_include_directories(test-helpers PUBLIC . ../src)
target_link_libraries(test-helpers PUBLIC phial test-oracle)

# The oracle stands apart: it cannot see the compiler's sources.
file(GLOB oracle_sources CONFIGURE_DEPENDS oracle/text.c oracle/*/*.c)
add_library(test-oracle STATIC ${oracle_sources})
target_link_libraries(test-oracle PUBLIC PkgConfig::cmocka m)

file(GLOB programs CONFIGURE_DEPENDS */test_*.c */tool_*.c)
foreach(source IN LISTS programs)
  string(REGEX MATCH "([^/]+)/(test|tool)_([^/]+)\\.c$" _ ${source})
  set(name ${CMAKE_MATCH_1}.${CMAKE_MATCH_3})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE
                        $<IF:$<STREQUAL:${CMAKE_MATCH_1},oracle>,test-oracle,test-helpers>)
  if(CMAKE_MATCH_2 STREQUAL test)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()
foreach(tool oracle.jit oracle.traces)
  target_sources(${tool} PRIVATE oracle/campaign.c)
  target_link_libraries(${tool} PRIVATE phial)
endforeach()

# The examples as they were released. Their suffix keeps the formatters and linters away.
foreach(name first jit language lower_phis)
  set_source_files_properties(formats/0.1/examples/${name}.c.txt PROPERTIES LANGUAGE C)
  add_executable(released.${name} formats/0.1/examples/${name}.c.txt)
  set_target_properties(released.${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY released)
  target_link_libraries(released.${name} PRIVATE phial m)
endforeach()

# A test with the label `release` is left out of the run under sanitizers.
function(add_labelled_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS ${label} TIMEOUT 600)
endfunction()

function(add_script_test name label script)
  add_labelled_test(${name} ${label} Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
endfunction()

function(add_e2e_test name label)
  add_script_test(e2e.${name} ${label} e2e/run.py $<TARGET_FILE:phial-command> ${ARGN})
endfunction()

add_script_test(structure release structure/test_structure.py ${PROJECT_BINARY_DIR})
add_script_test(package release package/test_package.py ${PROJECT_BINARY_DIR})
add_script_test(driver.command any driver/command.py $<TARGET_FILE:phial-command>)
add_script_test(driver.insight any driver/insight.py $<TARGET_FILE:phial-command>)
add_script_test(obj.running any obj/running.py $<TARGET_FILE:phial-command>)
add_script_test(regalloc.command any regalloc/command.py $<TARGET_FILE:phial-alloc-command>)
add_script_test(formats any formats/stored.py $<TARGET_FILE:phial-command>
                $<TARGET_FILE:phial-alloc-command> ${CMAKE_CURRENT_BINARY_DIR}/released)
add_script_test(explain.page any explain/page.py $<TARGET_FILE:phial-command>
                $<TARGET_FILE:phial-alloc-command> $<TARGET_FILE:regalloc.generate>)
add_script_test(regalloc.one-file release regalloc/one_file.py)
add_labelled_test(oracle.jit any oracle.jit 1 300)
add_labelled_test(oracle.jit-more release oracle.jit 301 2000)
add_labelled_test(oracle.traces release oracle.traces 1 3000)
foreach(promise libc plain-memory in-bounds no-collector)
  add_labelled_test(oracle.catches-${promise} release oracle.traces catch 1 200 --assume=${promise})
endforeach()
add_labelled_test(oracle.catches-no-frames release oracle.traces catch 1 200 --omit-frame-pointer)

add_e2e_test(programs any programs -t all -f all -- --check)
add_e2e_test(programs-matrix release programs -f run --matrix)
add_e2e_test(large release large -t all -f obj)
add_e2e_test(objects any objects -t all -f asm,obj)
add_e2e_test(patterns any patterns -t all -f obj -- --check)
add_e2e_test(patterns-unoptimised release patterns -t all -f obj -- --check -O0)
add_e2e_test(random release random -t all -f asm,obj -- --check)
add_e2e_test(random-few-registers any random -t all -f obj -s 101 -- --check --regs=4)
add_e2e_test(random-aggressive release random -t all -f obj -s 501 -- --check -O2)
add_e2e_test(random-matrix release random -t arm64,rv64 -f obj -s 301 --matrix)
add_e2e_test(random-profiled any random -f obj -s 401 --profiled -- --check)
add_e2e_test(overridden any overridden -t all -f asm,obj -- --check)
add_e2e_test(abi any abi -t all -- --check)
add_e2e_test(threads any random -f obj -s 201 -- -j4)

# These read ../shared, and are skipped without it.
add_e2e_test(invalid any invalid)
add_e2e_test(cases release cases -t all -f all -- --check)
add_e2e_test(cases-matrix any cases -f run --matrix)
add_e2e_test(cases-few-registers release cases -t arm64,rv64 -f obj -- --check --regs=4)
add_e2e_test(shapes any shapes -f run -- --check)
add_e2e_test(corpus any corpus -f run -- --check)
add_e2e_test(corpus-targets release corpus -t all -f asm,obj)
add_e2e_test(corpus-matrix release corpus -f run --matrix)
add_e2e_test(corpus-few-registers release corpus -t arm64,rv64 -f obj -- --check --regs=4)
add_e2e_test(threads-corpus any corpus sqlite -f obj -- -j2)
# Under --run, a sanitizer would blame phial for what the programs leave allocated.
set_tests_properties(e2e.corpus PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, fuzz.NAME. scripts/fuzz.sh builds and runs them.
if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  foreach(source IN LISTS fuzzers)
    string(REGEX REPLACE ".*/fuzz_(.+)\\.c$" "fuzz.\\1" name ${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test-helpers)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
