pixloom_require(GTest libgtest-dev)

# Debian ships OpenCV's CMake package only with all of its modules; these two are enough.
find_path(PIXLOOM_OPENCV_INCLUDE opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
find_library(PIXLOOM_OPENCV_CORE opencv_core)
find_library(PIXLOOM_OPENCV_IMGPROC opencv_imgproc)
if(NOT (PIXLOOM_OPENCV_INCLUDE AND PIXLOOM_OPENCV_CORE AND PIXLOOM_OPENCV_IMGPROC))
  message(FATAL_ERROR "The tests need OpenCV 4. On Debian or Ubuntu, install libopencv-imgproc-dev.")
endif()
add_library(pixloom_opencv INTERFACE IMPORTED GLOBAL)
target_include_directories(pixloom_opencv INTERFACE ${PIXLOOM_OPENCV_INCLUDE})
target_link_libraries(pixloom_opencv INTERFACE ${PIXLOOM_OPENCV_IMGPROC} ${PIXLOOM_OPENCV_CORE})

# Uses only the public headers, so that it serves the objects and the shared library alike.
add_library(pixloom_test_support STATIC support/strides.cpp support/support.cpp)
target_include_directories(pixloom_test_support PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pixloom_test_support PUBLIC GTest::gtest_main)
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
