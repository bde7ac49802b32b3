# The packages `nvcv_types` and `cvcuda`, under the version of the interface that they offer.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cvcuda)
install(DIRECTORY compat/include/ TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}-cvcuda RENAME copyright)

foreach(package nvcv_types cvcuda)
  set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/${package})
  install(TARGETS ${package} EXPORT ${package} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${package} FILE ${package}Targets.cmake DESTINATION ${folder})
  configure_file(compat/${package}Config.cmake.in ${package}Config.cmake @ONLY)
  write_basic_package_version_file(${package}ConfigVersion.cmake VERSION 0.15.0
                                   COMPATIBILITY SameMinorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/${package}Config.cmake
                ${PROJECT_BINARY_DIR}/${package}ConfigVersion.cmake DESTINATION ${folder})
endforeach()
