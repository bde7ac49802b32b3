pixloom_require(Threads libc6-dev)
pixloom_require(hwy libhwy-dev)
pixloom_require(nlohmann_json nlohmann-json3-dev)

# The tests link these objects, to reach what the shared library hides.
add_library(pixloom_objects OBJECT
  core/batch.cpp core/device.cpp core/dlpack.cpp core/enums.cpp core/image.cpp core/layout.cpp
  core/storage.cpp core/strided.cpp core/tensor.cpp core/views.cpp core/wrap.cpp
  cpu/copy.cpp cpu/targets.cpp cpu/threads.cpp
  pipeline/call.cpp pipeline/channels.cpp
  pipeline/explain.cpp pipeline/geometry.cpp pipeline/json.cpp
  pipeline/output.cpp pipeline/picture.cpp pipeline/pipeline.cpp pipeline/presets.cpp
  pipeline/recipe.cpp pipeline/stages.cpp pipeline/huggingface.cpp)
target_include_directories(pixloom_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pixloom_objects PUBLIC Threads::Threads hwy::hwy nlohmann_json::nlohmann_json)
# Exported accessors are called for each image of a list; these let the library call them directly.
target_compile_options(pixloom_objects PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
set_source_files_properties(core/device.cpp PROPERTIES
  COMPILE_DEFINITIONS PIXLOOM_VERSION="${PROJECT_VERSION}")
# Its `Json` is another type than that of json.cpp.
set_source_files_properties(pipeline/huggingface.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(cuda)
add_subdirectory(fused)
add_subdirectory(ops)
add_subdirectory(io)
add_subdirectory(view)
pixloom_unite(pixloom_objects)

add_library(pixloom SHARED)
add_library(pixloom::pixloom ALIAS pixloom)
target_link_libraries(pixloom PRIVATE pixloom_objects)
target_include_directories(pixloom PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(pixloom PUBLIC cxx_std_20)
# The static CUDA runtime stays private, so it cannot clash with a framework's.
target_link_options(pixloom PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined
                                    LINKER:-Bsymbolic-functions)
