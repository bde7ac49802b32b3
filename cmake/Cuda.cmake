# Sets PIXLOOM_WITH_CUDA from PIXLOOM_CUDA and, if it is on, enables the language.

set(PIXLOOM_WITH_CUDA OFF)
if(PIXLOOM_CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(nvcc ${CMAKE_CUDA_COMPILER})
  elseif(DEFINED ENV{CUDACXX})
    set(nvcc $ENV{CUDACXX})
  else()
    find_program(PIXLOOM_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH
                 PATHS /usr/local/cuda PATH_SUFFIXES bin)
    set(nvcc ${PIXLOOM_NVCC})
  endif()
  execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  # Before 12, as Debian 12 packages it, nvcc cannot compile C++20.
  if(banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
    set(PIXLOOM_WITH_CUDA ON)
  elseif(NOT PIXLOOM_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "PIXLOOM_CUDA is ${PIXLOOM_CUDA} but no nvcc 12 or later was found. Install "
                        "NVIDIA's package cuda-toolkit, or pass -DPIXLOOM_CUDA=OFF.")
  elseif(nvcc)
    message(WARNING "Not using ${nvcc}: the CUDA back end needs nvcc 12 or later.")
  endif()
endif()

# The GPUs of this machine; without any, Turing with PTX, which every later GPU runs.
function(pixloom_local_gpus result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" capabilities "${capabilities}")
  string(REGEX REPLACE "[.\n]" "" capabilities "${capabilities}")
  list(REMOVE_DUPLICATES capabilities)
  if(NOT capabilities)
    set(capabilities 75)
  endif()
  set(${result} ${capabilities} PARENT_SCOPE)
endfunction()

if(PIXLOOM_WITH_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    pixloom_local_gpus(gpus)
    if(PROJECT_IS_TOP_LEVEL)
      set(CMAKE_CUDA_ARCHITECTURES ${gpus} CACHE STRING "The GPUs to compile for")
    else()
      # CMake's own variable would also decide for the parent project.
      set(PIXLOOM_CUDA_ARCHITECTURES ${gpus} CACHE STRING "The GPUs to compile Pixloom for")
    endif()
  endif()
  set(CMAKE_CUDA_COMPILER ${nvcc})
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_language(CUDA)

  if(PIXLOOM_CUDA_ARCHITECTURES STREQUAL "release")
    # Machine code also runs on the later GPUs of its major version. The PTX is Hopper's, since that
    # serves every major version without machine code here, 11 among them.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>)
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
      list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
    endif()
    # Drivers before that of CUDA 12.4 cannot unpack this.
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--compress-mode=size>)
    endif()
  elseif(PIXLOOM_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES ${PIXLOOM_CUDA_ARCHITECTURES})
  endif()

  # CMake knows these flags from 3.25.2 on, and Debian 12 has 3.25.1.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  find_package(CUDAToolkit 12.0 REQUIRED)
  message(STATUS "Pixloom: CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "Pixloom: CPU only")
endif()
