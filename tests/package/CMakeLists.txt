# A client's project. It fetches phial if it is given a URL, and else finds an installed one.
cmake_minimum_required(VERSION 3.21)
project(client LANGUAGES C)

if(URL)
  include(FetchContent)
  FetchContent_Declare(phial GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(phial)
else()
  find_package(phial 0.1 REQUIRED)
endif()

if(NOT SOURCE)
  set(SOURCE client.c)
endif()
foreach(library phial shared)
  add_executable(with-${library} ${SOURCE})
  target_link_libraries(with-${library} PRIVATE phial::${library})
endforeach()
