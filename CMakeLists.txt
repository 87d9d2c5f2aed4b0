cmake_minimum_required(VERSION 3.21)
project(phial VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "An SSA register allocator, and a back end for QBE IL")

option(PHIAL_ALLOCATOR_ONLY "Build only the libraries, and leave the back end out of them" OFF)
option(PHIAL_COMMANDS "Build the commands" ${PROJECT_IS_TOP_LEVEL})
option(PHIAL_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(PHIAL_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(PHIAL_TESTS "Build the tests (needs cmocka and Python 3)" OFF)
option(PHIAL_LTO "Optimise the phial command as a whole program, which compiles the library twice" OFF)
option(PHIAL_STATIC "On Linux, link the phial command statically, so that it starts sooner" OFF)
option(PHIAL_INSTALL_STATIC "Install that command and phial-dynamic, not the latter as phial" OFF)
option(PHIAL_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # These come after the user's flags, whose level must not be overridden.
  set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
  if(CMAKE_C_FLAGS MATCHES "(^| )-O")
    set(CMAKE_C_FLAGS_RELEASE -DNDEBUG)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
if(MSVC)
  add_compile_options(/utf-8 $<$<BOOL:${PHIAL_WERROR}>:/WX>)
else()
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                      -Wvla $<$<BOOL:${PHIAL_WERROR}>:-Werror>)
endif()

include(GNUInstallDirs)
include(cmake/hosts.cmake)

phial_find_sources(library_sources src)
if(PHIAL_ALLOCATOR_ONLY)
  list(FILTER library_sources INCLUDE REGEX "^src/(base|graph|regalloc|explain)/")
  set(PHIAL_COMMANDS OFF)
  set(PHIAL_EXAMPLES OFF)
  set(PHIAL_TESTS OFF)
endif()
include(cmake/page.cmake)
include(cmake/order.cmake)

function(phial_add_library name kind)
  add_library(${name} ${kind} ${ARGN})
  target_include_directories(${name} PRIVATE src
                             PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE ${system_libraries})
endfunction()

# The static and the shared library are made of the same objects, but for a DLL.
phial_add_library(phial-objects OBJECT ${library_sources})
phial_add_library(phial STATIC $<TARGET_OBJECTS:phial-objects>)
if(WIN32)
  phial_add_library(phial-shared SHARED ${library_sources})
else()
  phial_add_library(phial-shared SHARED $<TARGET_OBJECTS:phial-objects>)
endif()
set_target_properties(phial-objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
# gcc clears and copies structs with x86's string instructions. Starting those up would take a tenth
# of the time in which a small function is compiled.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  target_compile_options(phial-objects PRIVATE $<$<CONFIG:Release>:-mstringop-strategy=libcall>)
endif()
set_target_properties(phial-shared PROPERTIES OUTPUT_NAME phial EXPORT_NAME shared
                      VERSION ${PROJECT_VERSION}
                      SOVERSION 0)
if(WIN32)
  # A DLL's own objects say what it exports. Its import library must not take the static one's name.
  target_compile_definitions(phial-shared PRIVATE "PHIAL_API=__declspec(dllexport)")
  set_target_properties(phial-shared PROPERTIES ARCHIVE_OUTPUT_NAME $<IF:$<BOOL:${MSVC}>,phial.dll,phial>)
endif()
add_library(phial::phial ALIAS phial)
add_library(phial::shared ALIAS phial-shared)

if(PHIAL_COMMANDS)
  include(cmake/commands.cmake)
endif()

if(PHIAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# Each examples/NAME.c is one program, which exits with 0 when run without arguments.
if(PHIAL_EXAMPLES)
  add_custom_target(phial-run-examples)
  file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
  foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    add_executable(example.${name} ${source})
    set_target_properties(example.${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY examples)
    target_link_libraries(example.${name} PRIVATE phial ${math_library})
    add_custom_command(TARGET phial-run-examples POST_BUILD COMMAND example.${name}
                       COMMENT "examples/${name}.c")
    add_dependencies(phial-run-examples example.${name})
    add_test(NAME example.${name} COMMAND example.${name})
  endforeach()

  # This one prints assembly, which runs with the rest of its folder.
  add_executable(example.arm32 examples/arm32/main.c examples/arm32/select.c examples/arm32/emit.c)
  set_target_properties(example.arm32 PROPERTIES OUTPUT_NAME arm32 RUNTIME_OUTPUT_DIRECTORY examples)
  target_link_libraries(example.arm32 PRIVATE phial ${math_library})
  add_dependencies(phial-run-examples example.arm32)

  file(GLOB dynamic_sources CONFIGURE_DEPENDS examples/dynamic/*.c)
  add_executable(example.dynamic ${dynamic_sources})
  set_target_properties(example.dynamic PROPERTIES OUTPUT_NAME dynamic RUNTIME_OUTPUT_DIRECTORY examples)
  target_link_libraries(example.dynamic PRIVATE phial ${math_library})
  add_custom_command(TARGET phial-run-examples POST_BUILD COMMENT "examples/dynamic"
                     COMMAND example.dynamic --trace ${PROJECT_SOURCE_DIR}/examples/dynamic/tour.lisp)
  add_dependencies(phial-run-examples example.dynamic)
endif()

if(PHIAL_INSTALL)
  include(cmake/install.cmake)
endif()
