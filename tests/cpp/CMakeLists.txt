# Uses only the public headers, so that it serves the objects and the shared library alike.
add_library(pixloom_test_support STATIC support/strides.cpp support/support.cpp)
target_include_directories(pixloom_test_support PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pixloom_test_support PUBLIC GTest::gtest_main pixloom_dlpack)
pixloom_unite(pixloom_test_support)

# A binary of these sources. Those named cuda_* call the CUDA runtime, and are left out without it.
function(pixloom_add_tests name library)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  if(NOT PIXLOOM_WITH_CUDA)
    list(FILTER sources EXCLUDE REGEX "/cuda_[^/]*$")
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${library} pixloom_test_support)
  if(PIXLOOM_WITH_CUDA)
    target_link_libraries(${name} PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  endif()
  # Assertions take far longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0)
  pixloom_unite(${name})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

pixloom_add_tests(pixloom_tests pixloom_objects *_test.cpp support/cases.cpp
                  support/differential.cpp support/inputs.cpp support/lazy_gpu.cpp)
pixloom_add_tests(pixloom_opencv_tests "pixloom::pixloom;pixloom_opencv" opencv/*_test.cpp)

add_executable(pixloom_soak soak.cpp)
target_link_libraries(pixloom_soak PRIVATE pixloom::pixloom pixloom_test_support)
target_compile_options(pixloom_soak PRIVATE -O0)
add_test(NAME soak_cpu COMMAND pixloom_soak cpu 1)
if(PIXLOOM_WITH_CUDA)
  target_compile_definitions(pixloom_soak PRIVATE PIXLOOM_SOAK_CUDA)
  target_link_libraries(pixloom_soak PRIVATE CUDA::cudart_static)
  add_test(NAME soak_cuda COMMAND pixloom_soak cuda 1)
  set_tests_properties(soak_cuda PROPERTIES SKIP_RETURN_CODE 77)
endif()

# scripts/release compares its output between builds.
add_executable(pixloom_fingerprint fingerprint.cpp)
target_link_libraries(pixloom_fingerprint PRIVATE pixloom::pixloom pixloom_test_support)
target_compile_options(pixloom_fingerprint PRIVATE -O0)
