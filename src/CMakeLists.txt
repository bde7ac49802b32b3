# The tests link these objects, to reach what the shared library hides.
add_library(pixloom_objects OBJECT
  core/batch.cpp core/claims.cpp core/device.cpp core/dlpack.cpp core/enums.cpp core/image.cpp
  core/layout.cpp core/storage.cpp core/strided.cpp core/tensor.cpp core/text.cpp core/views.cpp
  core/wrap.cpp
  cpu/copy.cpp cpu/targets.cpp cpu/threads.cpp
  pipeline/call.cpp pipeline/channels.cpp pipeline/document.cpp pipeline/explain.cpp
  pipeline/geometry.cpp pipeline/huggingface.cpp pipeline/json.cpp pipeline/output.cpp
  pipeline/picture.cpp pipeline/pipeline.cpp pipeline/presets.cpp pipeline/recipe.cpp
  pipeline/stages.cpp)
target_include_directories(pixloom_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pixloom_objects PUBLIC Threads::Threads hwy::hwy nlohmann_json::nlohmann_json)
# Exported accessors are called for each image of a list; these let the library call them directly.
target_compile_options(pixloom_objects PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
set_source_files_properties(core/device.cpp PROPERTIES
  COMPILE_DEFINITIONS PIXLOOM_VERSION="${PROJECT_VERSION}")

# For files whose plain loops the compiler is to vectorise.
function(pixloom_vectorise)
  set_source_files_properties(${ARGN} TARGET_DIRECTORY pixloom_objects
                              PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
endfunction()

add_subdirectory(cuda)
add_subdirectory(fused)
add_subdirectory(ops)
add_subdirectory(io)
add_subdirectory(view)
pixloom_unite(pixloom_objects)

add_library(pixloom SHARED)
add_library(pixloom::pixloom ALIAS pixloom)
target_link_libraries(pixloom PRIVATE pixloom_objects)
target_include_directories(pixloom PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(pixloom PUBLIC cxx_std_20)
pixloom_shared_library(pixloom exports.map)
