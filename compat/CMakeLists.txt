# The libraries and packages that programs written for CV-CUDA look for.

function(pixloom_add_compat name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} SHARED ${sources})
  target_include_directories(${name} PRIVATE src
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  # Private, so that clients need not be C++20.
  target_link_libraries(${name} PRIVATE pixloom::pixloom)
  target_compile_features(${name} INTERFACE cxx_std_17)
  target_compile_definitions(${name} PRIVATE CVCUDA_NO_CUDA_HEADERS)
  pixloom_shared_library(${name} ${name}.map)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN)
  pixloom_unite(${name})
endfunction()

pixloom_add_compat(nvcv_types src/nvcv/*.cpp)
pixloom_add_compat(cvcuda src/cvcuda/*.cpp)
target_link_libraries(cvcuda PUBLIC nvcv_types)
if(PIXLOOM_WITH_CUDA)
  # Clients call the runtime; the library does not. The installed package does the same.
  target_link_libraries(cvcuda INTERFACE $<BUILD_INTERFACE:CUDA::cudart_static>)
endif()
