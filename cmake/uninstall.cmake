# cmake -D BUILD=FOLDER -D PREFIX=FOLDER -P uninstall.cmake: removes what installing puts there.
#
# A build's manifest lists only its last installation, wherever that went. So this installs afresh
# into a folder of its own, to see which files there are.
get_filename_component(stage ${BUILD}/uninstall ABSOLUTE)
set(root "$ENV{DESTDIR}")
set(ENV{DESTDIR} ${stage})
file(REMOVE_RECURSE ${stage})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${PREFIX}
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(GLOB_RECURSE paths LIST_DIRECTORIES true RELATIVE ${stage} ${stage}/*)
file(REMOVE_RECURSE ${stage})

# The files come before their folders. Only phial's own folders go, and only if they are empty.
list(REVERSE paths)
foreach(path IN LISTS paths)
  set(path "${root}/${path}")
  if(IS_DIRECTORY ${path})
    file(GLOB contents ${path}/*)
    if(path MATCHES "/(include|cmake|doc)/phial$" AND NOT contents)
      file(REMOVE_RECURSE ${path})
    endif()
  elseif(EXISTS ${path} OR IS_SYMLINK ${path})
    message(STATUS "Removing: ${path}")
    execute_process(COMMAND ${CMAKE_COMMAND} -E rm ${path} COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()
