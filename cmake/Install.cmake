# `cmake --install`: the library, its headers, the command, and what `find_package(pixloom)` and
# pkg-config read. All paths in it are relative, so the prefix can be moved. The library's own
# dependencies are private, so a consumer needs none of their headers.

include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME pixloom)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pixloom)
install(TARGETS pixloom EXPORT pixloom INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/pixloom TYPE INCLUDE)
install(EXPORT pixloom NAMESPACE pixloom:: FILE pixloomConfig.cmake DESTINATION ${package_folder})
# What was released is kept, so every version serves a project that asks for an earlier one.
write_basic_package_version_file(pixloomConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/pixloomConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT pixloom.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@to_headers@

Name: pixloom
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lpixloom
]])
install(FILES ${PROJECT_BINARY_DIR}/pixloom.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE TYPE DOC RENAME copyright)
pixloom_install_notices(${CMAKE_INSTALL_DOCDIR}/third-party)

if(PIXLOOM_BUILD_CLI)
  file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(pixloom_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
  install(TARGETS pixloom_cli)
endif()

if(PIXLOOM_BUILD_COMPAT)
  include(cmake/InstallCompat.cmake)
endif()
