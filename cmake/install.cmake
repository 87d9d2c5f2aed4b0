# What is installed, and the archive that CPack makes of it. Both may be moved to any prefix.
include(CMakePackageConfigHelpers)

install(TARGETS phial phial-shared EXPORT phial-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
add_custom_target(phial-installed)
add_dependencies(phial-installed phial phial-shared ${installed_commands} ${renamed_command})
install(DIRECTORY include/phial TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
file(GLOB manual_pages CONFIGURE_DEPENDS docs/man/*.1)
install(FILES ${manual_pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/phial)
write_basic_package_version_file(phial-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT phial-targets NAMESPACE phial:: DESTINATION ${package_folder})
install(FILES cmake/phial-config.cmake ${PROJECT_BINARY_DIR}/phial-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pkgconfig_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/phial.pc.in phial.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/phial.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME phial-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME phial-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES "${PROJECT_SOURCE_DIR}/(build[^/]*|[.]git|[.][a-z]*_cache)/"
    "/bindings/.*/target/" "/__pycache__/" "/node_modules/")
include(CPack)
