# `cpack`: the Debian packages pixloom and pixloom-cvcuda. The second is apart because its headers
# and libraries have the names of CV-CUDA's own.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Pixloom authors" CACHE STRING "The maintainer of the Debian packages")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

set(CPACK_DEBIAN_PIXLOOM_PACKAGE_NAME pixloom)
set(CPACK_DEBIAN_PIXLOOM_DESCRIPTION "The C++ library, its headers and the pixloom command.")
set(CPACK_DEBIAN_PIXLOOM_PACKAGE_RECOMMENDS "fonts-dejavu-core, libsdl2-2.0-0")
set(CPACK_DEBIAN_CVCUDA_DESCRIPTION "Headers and libraries for programs written for CV-CUDA.")
set(CPACK_DEBIAN_CVCUDA_PACKAGE_DEPENDS "pixloom (= ${PROJECT_VERSION})")
include(CPack)
