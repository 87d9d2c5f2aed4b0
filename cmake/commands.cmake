# The commands: one for each folder of cmd/. The target phial-commands builds them all.
include(CheckLinkerFlag)

set(command_library phial)
if(PHIAL_LTO)
  # A library of its own, since an installed one must not hold one compiler's bytecode.
  set(command_library phial-lto)
  phial_add_library(phial-lto OBJECT ${library_sources})
  set_target_properties(phial-lto PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
endif()

add_custom_target(phial-commands)

function(phial_add_command name)
  add_executable(${name}-command ${ARGN})
  set_target_properties(${name}-command PROPERTIES OUTPUT_NAME ${name}
                        INTERPROCEDURAL_OPTIMIZATION ${PHIAL_LTO})
  target_link_libraries(${name}-command PRIVATE ${command_library} ${CMAKE_DL_LIBS})
  add_dependencies(phial-commands ${name}-command)
  if(PHIAL_INSTALL)
    install(TARGETS ${name}-command)
  endif()
endfunction()

if(PHIAL_STATIC)
  check_linker_flag(C -static PHIAL_CAN_LINK_STATICALLY)
endif()

file(GLOB command_mains CONFIGURE_DEPENDS cmd/*/main.c)
foreach(main IN LISTS command_mains)
  cmake_path(GET main PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c cmd/*.c)
  if(name STREQUAL phial AND PHIAL_STATIC AND PHIAL_CAN_LINK_STATICALLY)
    # Dynamic linking is a tenth of a typical compilation, and only --run needs it.
    phial_add_command(phial-dynamic ${sources})
    list(REMOVE_ITEM sources ${folder}/run.c)
    phial_add_command(phial ${sources} ${folder}/static/run.c)
    target_link_options(phial-command PRIVATE -static)
    add_dependencies(phial-command phial-dynamic-command)
  else()
    phial_add_command(${name} ${sources})
  endif()
endforeach()
