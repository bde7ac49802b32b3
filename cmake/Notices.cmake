# The licences of other people's code that is compiled into Pixloom's binaries. They are taken from
# the machine that builds, so that they are those of the versions in use.

function(pixloom_install_notices folder)
  # Installs the first file that matches one of the patterns.
  macro(notice name)
    file(GLOB found ${ARGN})
    if(found)
      list(GET found 0 found)
      file(REAL_PATH ${found} found)
      install(FILES ${found} DESTINATION ${folder} RENAME ${name}.txt)
    else()
      message(STATUS "Pixloom: the licence of ${name} was not found; add it if you pass this on")
    endif()
  endmacro()

  set(docs ${CMAKE_SYSROOT}/usr/share/doc)
  notice(highway ${docs}/libhwy-dev/copyright)
  notice(nlohmann-json ${docs}/nlohmann-json3-dev/copyright)
  if(PIXLOOM_BUILD_CLI)
    notice(cli11 ${docs}/libcli11-dev/copyright)
  endif()
  if(PIXLOOM_WITH_CUDA)
    # It covers the static runtime and CUB. NVIDIA's installer, packages and wheels differ in where.
    set(toolkit ${CUDAToolkit_BIN_DIR}/..)
    notice(cuda ${toolkit}/EULA.txt
           ${docs}/cuda-cudart-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR}/copyright
           ${docs}/nvidia-cuda-dev/copyright ${toolkit}/*/nvidia_cuda_runtime*/licenses/License.txt)
  endif()
  if(SKBUILD)
    set(nanobind ${nanobind_DIR}/..)
    notice(nanobind ${nanobind}/../nanobind-*.dist-info/licenses/LICENSE)
    # nanobind's hash table has its licence only at the head of its sources.
    file(READ ${nanobind}/ext/robin_map/include/tsl/robin_map.h source)
    string(FIND "${source}" "#ifndef" length)
    string(SUBSTRING "${source}" 0 ${length} licence)
    file(WRITE ${PROJECT_BINARY_DIR}/robin-map.txt "${licence}")
    notice(robin-map ${PROJECT_BINARY_DIR}/robin-map.txt)
  endif()
endfunction()
