# The commands: cmd/phial and cmd/phial-alloc. The target phial-commands builds them all.
include(CheckCSourceCompiles)
include(CheckIPOSupported)
include(CheckLinkerFlag)
include(CheckPIESupported)

# Sets `result` to the flags that compile and link a static command, or to nothing if none do.
# On most units, starting up is much of the work. Dynamic linking takes a tenth of the time, and in
# a virtual machine glibc's survey of the processor takes a fifth, so musl is used if it is there.
function(phial_find_static_flags result)
  set(CMAKE_REQUIRED_QUIET ON)
  set(program "#include <stdio.h>\nint main(void) { return puts(\"\"); }")
  find_file(PHIAL_MUSL_SPECS musl-gcc.specs DOC "What makes gcc use musl"
            PATHS /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-musl /usr/lib/musl/lib /usr/local/musl/lib)
  if(PHIAL_MUSL_SPECS AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    set(CMAKE_REQUIRED_FLAGS "-static -specs=${PHIAL_MUSL_SPECS}")
    check_c_source_compiles("${program}" PHIAL_CAN_LINK_MUSL)
  endif()
  if(PHIAL_CAN_LINK_MUSL)
    set(${result} -static -fno-pie -specs=${PHIAL_MUSL_SPECS} PARENT_SCOPE)
    return()
  endif()
  message(NOTICE "phial starts sooner if it is built by gcc with musl (Debian's musl-tools).")
  set(CMAKE_REQUIRED_FLAGS -static)
  check_c_source_compiles("${program}" PHIAL_CAN_LINK_STATICALLY)
  if(PHIAL_CAN_LINK_STATICALLY)
    set(${result} -static -fno-pie PARENT_SCOPE)
  endif()
endfunction()

add_custom_target(phial-commands)
check_pie_supported()

function(phial_add_command name library)
  add_executable(${name}-command ${ARGN})
  set_target_properties(${name}-command PROPERTIES OUTPUT_NAME ${name})
  if(NOT (static_flags AND name STREQUAL phial))
    set_target_properties(${name}-command PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  target_link_libraries(${name}-command PRIVATE ${library} ${CMAKE_DL_LIBS})
  if(MINGW)
    target_link_options(${name}-command PRIVATE -static) # to need only Windows' own libraries
  endif()
  add_dependencies(phial-commands ${name}-command)
endfunction()

set(static_flags)
if((PHIAL_STATIC OR PHIAL_INSTALL_STATIC) AND "linux" IN_LIST PHIAL_SYSTEMS)
  phial_find_static_flags(static_flags)
endif()

phial_find_sources(system_sources cmd/system)
list(REMOVE_ITEM system_sources cmd/system/linux/static.c cmd/system/linux/copy.c)
phial_find_sources(phial_sources cmd/phial)
list(APPEND phial_sources cmd/common.c ${system_sources})
phial_find_sources(phial_alloc_sources cmd/phial-alloc)
list(FILTER system_sources EXCLUDE REGEX "/(heap|memory|running|interpose)[.]c$")
phial_add_command(phial-alloc phial ${phial_alloc_sources} cmd/common.c ${system_sources})

if(static_flags)
  # Only --run needs the shared C library, and is handed to a dynamic command.
  phial_add_command(phial-dynamic phial ${phial_sources})
  list(FILTER phial_sources EXCLUDE REGEX "/(run|running|interpose)[.]c$")
  list(APPEND phial_sources cmd/system/linux/static.c)
endif()

set(has_lto OFF)
if(PHIAL_LTO)
  check_ipo_supported(RESULT has_lto)
endif()

if(static_flags OR has_lto)
  # A library of its own, since an installed one must suit every compiler and the system's libc.
  # What it seldom or never runs gains little from optimising the whole program.
  phial_add_library(phial-optional OBJECT ${rare_sources} ${loader_sources})
  target_compile_options(phial-optional PRIVATE ${static_flags} -ffunction-sections)
  phial_add_library(phial-tuned OBJECT ${occasional_sources} ${usual_sources})
  target_sources(phial-tuned INTERFACE $<TARGET_OBJECTS:phial-optional>)
  target_link_options(phial-tuned PUBLIC LINKER:$<IF:$<PLATFORM_ID:Darwin>,-dead_strip,--gc-sections>)
  # Most runs are too short to warm the caches or to train the predictor of indirect jumps.
  target_compile_options(phial-tuned PUBLIC -fno-jump-tables -fno-tree-vectorize
      "$<$<C_COMPILER_ID:GNU>:-fno-align-functions;-fno-align-jumps;-fno-align-labels>")
  target_compile_options(phial-tuned PUBLIC ${static_flags})
  target_link_options(phial-tuned PUBLIC ${static_flags})
  phial_add_command(phial phial-tuned ${phial_sources})
  set_target_properties(phial-tuned phial-command PROPERTIES
                        INTERPROCEDURAL_OPTIMIZATION ${has_lto})
  if(static_flags)
    # Two mappings in place of four, each of which the kernel makes, faults in and takes down.
    set(CMAKE_REQUIRED_QUIET ON)
    check_linker_flag(C LINKER:-z,noseparate-code PHIAL_CAN_JOIN_SEGMENTS)
    target_link_options(phial-tuned PUBLIC $<$<BOOL:${PHIAL_CAN_JOIN_SEGMENTS}>:LINKER:-z,noseparate-code>)
  else()
    set_target_properties(phial-tuned phial-optional PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
else()
  phial_add_command(phial phial ${phial_sources})
endif()
if(static_flags)
  add_dependencies(phial-command phial-dynamic-command)
endif()
if(static_flags AND PHIAL_CAN_LINK_MUSL)
  target_sources(phial-command PRIVATE cmd/system/linux/copy.c)
  # It must not call itself, and musl calls it before there is a stack guard to read.
  set_source_files_properties(cmd/system/linux/copy.c PROPERTIES COMPILE_OPTIONS
                              "-fno-lto;-fno-tree-loop-distribute-patterns;-fno-stack-protector")
  target_link_options(phial-command PRIVATE LINKER:--wrap=memcpy)
endif()

# The dynamic command is complete in itself, and is what a distribution expects.
if(PHIAL_INSTALL)
  set(installed_commands phial-alloc-command)
  if(NOT static_flags)
    list(APPEND installed_commands phial-command)
  elseif(PHIAL_INSTALL_STATIC)
    list(APPEND installed_commands phial-command phial-dynamic-command)
  else()
    install(PROGRAMS $<TARGET_FILE:phial-dynamic-command> TYPE BIN RENAME phial)
    set(renamed_command phial-dynamic-command)
  endif()
  install(TARGETS ${installed_commands})
endif()
