# find_package(phial) defines phial::phial, the static library, and phial::shared.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/phial-targets.cmake)
