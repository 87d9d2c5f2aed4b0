cmake_minimum_required(VERSION 3.21)
project(phial VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "An SSA register allocator, and a back end for QBE IL")

option(PHIAL_TESTS "Build the tests (needs cmocka)" OFF)
option(PHIAL_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    $<$<BOOL:${PHIAL_WERROR}>:-Werror>)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(phial STATIC ${library_sources})
target_include_directories(phial PUBLIC include PRIVATE src)

# Each folder of cmd/ is one command.
file(GLOB command_mains CONFIGURE_DEPENDS cmd/*/main.c)
foreach(main IN LISTS command_mains)
  cmake_path(GET main PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c cmd/*.c)
  add_executable(${name}-command ${sources})
  set_target_properties(${name}-command PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${name}-command PRIVATE phial m)
endforeach()

if(PHIAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
