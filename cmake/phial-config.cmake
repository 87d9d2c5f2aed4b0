# find_package(phial) defines phial::phial, the static library, and phial::shared.
include(CMakeFindDependencyMacro)
if(NOT WIN32)
  find_dependency(Threads)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/phial-targets.cmake)
