# Finds all that the chosen parts need but CUDA. One error names every package that is missing.
# No target made here is global, so a parent project sees none.

set(missing_names)
set(missing_packages)

# Notes `name` as missing unless the condition after the arguments holds.
macro(pixloom_need name debian_package)
  if(NOT (${ARGN}))
    list(APPEND missing_names "${name}")
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

macro(pixloom_need_package name debian_package package)
  find_package(${package} ${ARGN} QUIET)
  pixloom_need("${name}" ${debian_package} ${package}_FOUND)
endmacro()

# The same for a header and libraries that come without a CMake package. Makes `pixloom_<id>`.
macro(pixloom_need_files name debian_package id header)
  find_path(PIXLOOM_${id}_INCLUDE ${header} PATH_SUFFIXES opencv4)
  set(files ${PIXLOOM_${id}_INCLUDE})
  foreach(library ${ARGN})
    find_library(PIXLOOM_${library}_LIBRARY ${library})
    list(APPEND files ${PIXLOOM_${library}_LIBRARY})
  endforeach()
  pixloom_need("${name}" ${debian_package} NOT files MATCHES "-NOTFOUND")
  list(POP_FRONT files folder)
  add_library(pixloom_${id} INTERFACE IMPORTED)
  target_include_directories(pixloom_${id} INTERFACE ${folder})
  target_link_libraries(pixloom_${id} INTERFACE ${files})
endmacro()

# Before these, the standard library's ranges and bit_cast do not compile.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  pixloom_need("Clang 16 or later" clang-16 CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  pixloom_need("GCC 11 or later" g++-12 CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
endif()

pixloom_need_package(threads libc6-dev Threads)
pixloom_need_package("Highway 1.0.3 or later" libhwy-dev hwy 1.0.3)
pixloom_need_package(nlohmann-json nlohmann-json3-dev nlohmann_json)
pixloom_need_package(libjpeg-turbo libjpeg-dev JPEG)
pixloom_need_package(libpng libpng-dev PNG)
# From 4.5 on, errors go to a handler for each file and not one for the whole process.
pixloom_need_package("libtiff 4.5 or later" libtiff-dev TIFF 4.5)
pixloom_need_files(libwebp libwebp-dev webp webp/demux.h webpdemux webp)
pixloom_need_package(FreeType libfreetype-dev Freetype)
if(PIXLOOM_BUILD_CLI)
  pixloom_need_package(CLI11 libcli11-dev CLI11)
endif()
if(PIXLOOM_BUILD_PYTHON)
  pixloom_need_package("Python 3.10 or later with its headers" python3-dev
                       Python 3.10 COMPONENTS Interpreter Development.Module)
endif()
if(PIXLOOM_BUILD_TESTS)
  pixloom_need_package(GoogleTest libgtest-dev GTest)
  pixloom_need_files(DLPack libdlpack-dev dlpack dlpack/dlpack.h)
  # Debian ships OpenCV's CMake package only with all of its modules; these two are enough.
  pixloom_need_files("OpenCV 4" libopencv-imgproc-dev opencv opencv2/imgproc.hpp
                     opencv_imgproc opencv_core)
endif()

if(missing_names)
  list(JOIN missing_names ", " missing_names)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Pixloom needs ${missing_names}. On Debian or Ubuntu:\n"
                      "  apt-get install ${missing_packages}\n")
endif()

if(PIXLOOM_BUILD_PYTHON)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3.1 CONFIG QUIET)
  if(NOT nanobind_FOUND)
    message(FATAL_ERROR "Pixloom needs nanobind 3.1 or later:\n"
                        "  ${Python_EXECUTABLE} -m pip install --upgrade nanobind\n")
  endif()
endif()
