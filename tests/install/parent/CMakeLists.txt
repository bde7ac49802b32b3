# A project that has Pixloom's sources as a subdirectory, and must notice little else of them.
cmake_minimum_required(VERSION 3.25)
project(parent CXX)
enable_testing()

# Names that a parent may well have taken.
foreach(name cli core cvcuda examples nvcv_types tests)
  add_library(${name} INTERFACE)
endforeach()

set(settings BUILD_SHARED_LIBS CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_FLAGS_RELEASE
    CMAKE_CXX_STANDARD CMAKE_CXX_VISIBILITY_PRESET CMAKE_INSTALL_LIBDIR CMAKE_RUNTIME_OUTPUT_DIRECTORY)
foreach(setting IN LISTS settings)
  set(before_${setting} "${${setting}}")
endforeach()
get_cmake_property(cached_before CACHE_VARIABLES)

add_subdirectory(../../.. pixloom)

foreach(setting IN LISTS settings)
  if(NOT "${${setting}}" STREQUAL "${before_${setting}}")
    message(SEND_ERROR "Pixloom changed ${setting} to ${${setting}}")
  endif()
endforeach()

# CMake's own modules cache the places of what they find, but no option may appear.
get_cmake_property(cached CACHE_VARIABLES)
list(REMOVE_ITEM cached ${cached_before})
list(FILTER cached EXCLUDE REGEX "^(PIXLOOM|pixloom)_")
foreach(name IN LISTS cached)
  get_property(type CACHE ${name} PROPERTY TYPE)
  if(type STREQUAL "BOOL" OR name MATCHES "^(CPACK|CMAKE_INSTALL)_")
    message(SEND_ERROR "Pixloom added the option ${name}")
  endif()
endforeach()

function(check_targets folder)
  get_directory_property(built DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(imported DIRECTORY ${folder} IMPORTED_TARGETS)
  foreach(name IN LISTS built imported)
    if(TARGET ${name} AND NOT name MATCHES "^pixloom")
      message(SEND_ERROR "Pixloom added the target ${name}")
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(folder IN LISTS folders)
    check_targets(${folder})
  endforeach()
endfunction()
check_targets(${pixloom_SOURCE_DIR})

# Pixloom's own warnings and rounding flags must not reach a program: these would not compile.
file(CONFIGURE OUTPUT careless.cpp CONTENT [[
#if defined(__OPTIMIZE__) || defined(__NO_MATH_ERRNO__) || defined(PIXLOOM_WITH_CUDA)
#error "Pixloom's flags have leaked"
#endif
int careless(int unused) { return 0; }
]])
add_executable(main_job ../main_job.cpp ${PROJECT_BINARY_DIR}/careless.cpp)
target_link_libraries(main_job pixloom::pixloom)
