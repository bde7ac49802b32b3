# Assembles an importable package in <build>/python/pixloom, which is also what a wheel holds.

pixloom_require(Python python3-dev 3.10 COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "Pixloom needs nanobind: run ${Python_EXECUTABLE} -m pip install nanobind")
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/pixloom)

file(GLOB bindings CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(pixloom_core NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(pixloom_core PRIVATE pixloom::pixloom)
pixloom_unite(pixloom_core)
# $ORIGIN comes first, so a copy of the package works with the library put beside the module.
set_target_properties(pixloom_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS pixloom/*.py pixloom/py.typed)
foreach(source IN LISTS sources)
  configure_file(${source} ${package}/ COPYONLY)
endforeach()

nanobind_add_stub(pixloom_python MODULE pixloom._core OUTPUT ${package}/_core.pyi
                  PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR}
                  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt DEPENDS pixloom_core)

if(SKBUILD)
  # A wheel cannot hold links, so the library has just one name there.
  set_property(TARGET pixloom PROPERTY VERSION)
  set_property(TARGET pixloom PROPERTY SOVERSION)
  install(TARGETS pixloom pixloom_core LIBRARY DESTINATION pixloom COMPONENT python)
  install(FILES ${sources} ${package}/_core.pyi DESTINATION pixloom COMPONENT python)
endif()
