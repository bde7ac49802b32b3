# A family needs no entry here: its files declare its operators.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
if(NOT PIXLOOM_WITH_CUDA)
  list(FILTER sources EXCLUDE REGEX "\\.cu$")
endif()
target_sources(pixloom_objects PRIVATE ${sources})

pixloom_require(Freetype libfreetype-dev)
target_link_libraries(pixloom_objects PRIVATE Freetype::Freetype)

# The compiler vectorises the plain loops of these.
set_source_files_properties(../fused/cpu/color_rows.cpp ../fused/cpu/tone_rows.cpp
  color/jpeg.cpp color/mosaics.cpp drawing/drawing.cpp features/rows.cpp
  matching/kernels.cpp matching/search.cpp values/cpu.cpp
  TARGET_DIRECTORY pixloom_objects PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
