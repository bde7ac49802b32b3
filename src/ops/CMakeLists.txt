# A family needs no entry here: its files declare its operators.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
if(NOT PIXLOOM_WITH_CUDA)
  list(FILTER sources EXCLUDE REGEX "\\.cu$")
endif()
target_sources(pixloom_objects PRIVATE ${sources})

pixloom_require(Freetype libfreetype-dev)
target_link_libraries(pixloom_objects PRIVATE Freetype::Freetype)

# The compiler vectorises the plain loops of these.
set_source_files_properties(values/cpu.cpp ../fused/cpu/tone_rows.cpp
  color/jpeg.cpp color/mosaics.cpp ../fused/cpu/color_rows.cpp
  TARGET_DIRECTORY pixloom_objects PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
set_source_files_properties(features/rows.cpp
  TARGET_DIRECTORY pixloom_objects PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
set_source_files_properties(drawing/drawing.cpp
  TARGET_DIRECTORY pixloom_objects PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(matching/kernels.cpp matching/search.cpp
  TARGET_DIRECTORY pixloom_objects PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
