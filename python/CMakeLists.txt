# Assembles an importable package in <build>/python/pixloom, which is also what a wheel holds.

set(package ${CMAKE_CURRENT_BINARY_DIR}/pixloom)

file(GLOB bindings CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(pixloom_core NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(pixloom_core PRIVATE pixloom::pixloom)
pixloom_export_only(pixloom_core exports.map)
# Lets a daemon thread outlive the interpreter: see src/interpreter.cpp.
target_link_options(pixloom_core PRIVATE LINKER:--wrap=__gxx_personality_v0)
pixloom_unite(pixloom_core)
# $ORIGIN comes first, so a copy of the package works with the library put beside the module.
set_target_properties(pixloom_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS pixloom/*.py pixloom/py.typed)
foreach(source IN LISTS sources)
  configure_file(${source} ${package}/ COPYONLY)
endforeach()

# The module is imported on its own: the package would claim its classes, and the stub lose them.
nanobind_add_stub(pixloom_python MODULE _core OUTPUT ${package}/_core.pyi
                  PYTHON_PATH ${package} ${CMAKE_CURRENT_BINARY_DIR}
                  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt DEPENDS pixloom_core)
