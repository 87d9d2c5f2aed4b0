# Each tests/AREA/test_NAME.c is one cmocka program, named AREA.NAME in CTest. It is linked with the
# other C files of its folder and of tests/support.
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB_RECURSE helpers CONFIGURE_DEPENDS *.c)
list(FILTER helpers EXCLUDE REGEX "/(test|tool|fuzz)_[^/]*$")
add_library(test-support INTERFACE)
target_include_directories(test-support INTERFACE . ../src)
target_link_libraries(test-support INTERFACE phial PkgConfig::cmocka m)
if(helpers)
  add_library(test-helpers STATIC ${helpers})
  target_include_directories(test-helpers PRIVATE . ../src)
  target_link_libraries(test-helpers PRIVATE phial)
  target_link_libraries(test-support INTERFACE test-helpers)
endif()

# A tool_NAME.c is built the same way, and run by scripts or by hand.
file(GLOB programs CONFIGURE_DEPENDS */test_*.c */tool_*.c)
foreach(source IN LISTS programs)
  string(REGEX MATCH "([^/]+)/(test|tool)_([^/]+)\\.c$" _ ${source})
  set(name ${CMAKE_MATCH_1}.${CMAKE_MATCH_3})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test-support)
  if(CMAKE_MATCH_2 STREQUAL test)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()
