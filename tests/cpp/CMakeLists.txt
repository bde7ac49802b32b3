pixloom_require(GTest libgtest-dev)

# Uses only the public headers, so that it serves the objects and the shared library alike.
add_library(pixloom_test_support STATIC support/strides.cpp support/support.cpp)
target_include_directories(pixloom_test_support PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pixloom_test_support PUBLIC GTest::gtest_main)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
set(generators support/cases.cpp support/differential.cpp support/inputs.cpp)
add_executable(pixloom_tests ${tests} ${generators})
target_link_libraries(pixloom_tests PRIVATE pixloom_objects pixloom_test_support)
# Assertions take far longer to optimise than to run.
set_source_files_properties(${tests} ${generators} PROPERTIES COMPILE_OPTIONS -O0)
add_test(NAME pixloom_tests COMMAND pixloom_tests --gtest_brief=1)
