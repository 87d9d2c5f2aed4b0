# The commands: cmd/phial and cmd/phial-alloc. The target phial-commands builds them all.
include(CheckCSourceCompiles)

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

function(phial_add_command name library)
  add_executable(${name}-command ${ARGN})
  set_target_properties(${name}-command PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${name}-command PRIVATE ${library} ${CMAKE_DL_LIBS})
  add_dependencies(phial-commands ${name}-command)
  if(PHIAL_INSTALL)
    install(TARGETS ${name}-command)
  endif()
endfunction()

set(common_sources cmd/common.c cmd/system/input.c cmd/system/output.c)
file(GLOB phial_sources CONFIGURE_DEPENDS cmd/phial/*.c)
list(APPEND phial_sources ${common_sources} cmd/system/heap.c cmd/system/process.c
     cmd/system/running.c cmd/system/interpose.c)
file(GLOB phial_alloc_sources CONFIGURE_DEPENDS cmd/phial-alloc/*.c)
phial_add_command(phial-alloc phial ${phial_alloc_sources} ${common_sources})

set(static_flags)
if(PHIAL_STATIC)
  phial_find_static_flags(static_flags)
endif()
if(static_flags)
  # Only --run needs the shared C library, and is handed to a dynamic command.
  phial_add_command(phial-dynamic phial ${phial_sources})
  list(FILTER phial_sources EXCLUDE REGEX "/(run|running|interpose)[.]c$")
  list(APPEND phial_sources cmd/system/static.c)
endif()

if(static_flags OR PHIAL_LTO)
  # A library of its own, since an installed one must suit every compiler and the system's libc.
  # The kernel maps the command 64 KiB at a time, so what only an option calls for is kept together,
  # out of the way. It gains little from optimising the whole program.
  set(optional "^src/(explain|regalloc/(check|color|extend|overlap|text)|mach/show|driver/profile|obj/memory)/")
  set(usual_sources ${library_sources})
  set(optional_sources ${library_sources})
  list(FILTER usual_sources EXCLUDE REGEX "${optional}|page_assets")
  list(FILTER optional_sources INCLUDE REGEX "${optional}|page_assets")
  phial_add_library(phial-optional OBJECT ${optional_sources})
  target_compile_options(phial-optional PRIVATE ${static_flags} -ffunction-sections)
  phial_add_library(phial-tuned OBJECT ${usual_sources})
  target_sources(phial-tuned INTERFACE $<TARGET_OBJECTS:phial-optional>)
  target_link_options(phial-tuned PUBLIC LINKER:--gc-sections)
  # Most runs are too short to warm the caches or to train the predictor of indirect jumps.
  target_compile_options(phial-tuned PUBLIC -fno-jump-tables -fno-tree-vectorize
      "$<$<C_COMPILER_ID:GNU>:-fno-align-functions;-fno-align-jumps;-fno-align-labels>")
  target_compile_options(phial-tuned PUBLIC ${static_flags})
  target_link_options(phial-tuned PUBLIC ${static_flags})
  phial_add_command(phial phial-tuned ${phial_sources})
  set_target_properties(phial-tuned phial-command PROPERTIES
                        INTERPROCEDURAL_OPTIMIZATION ${PHIAL_LTO})
else()
  phial_add_command(phial phial ${phial_sources})
endif()
if(static_flags)
  add_dependencies(phial-command phial-dynamic-command)
endif()
