# Sets PIXLOOM_WITH_CUDA from PIXLOOM_CUDA and, if it is on, enables the language.

set(PIXLOOM_WITH_CUDA OFF)
if(PIXLOOM_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH
               PATHS /usr/local/cuda PATH_SUFFIXES bin)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  # Before 12, as Debian 12 packages it, nvcc cannot compile C++20.
  if(banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
    set(PIXLOOM_WITH_CUDA ON)
  elseif(NOT PIXLOOM_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "PIXLOOM_CUDA is ON but no nvcc 12 or later was found. "
                        "Install the CUDA toolkit.")
  elseif(CMAKE_CUDA_COMPILER)
    message(WARNING "Not using ${CMAKE_CUDA_COMPILER}: the CUDA back end needs nvcc 12 or later.")
  endif()
endif()

if(PIXLOOM_WITH_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # The GPUs of this machine; without any, Turing with PTX, which every later GPU runs.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE capabilities ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" capabilities "${capabilities}")
    string(REGEX REPLACE "[.\n]" "" capabilities "${capabilities}")
    list(REMOVE_DUPLICATES capabilities)
    if(NOT capabilities)
      set(capabilities 75)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${capabilities} CACHE STRING "The GPUs to compile for")
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_language(CUDA)
  # CMake knows these flags from 3.25.2 on, and Debian 12 has 3.25.1.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  find_package(CUDAToolkit 12.0 REQUIRED)
  message(STATUS "Pixloom: CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "Pixloom: CPU only")
endif()
