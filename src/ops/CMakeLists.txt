# A family needs no entry here: its files declare its operators.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
if(NOT PIXLOOM_WITH_CUDA)
  list(FILTER sources EXCLUDE REGEX "\\.cu$")
endif()
target_sources(pixloom_objects PRIVATE ${sources})
target_link_libraries(pixloom_objects PRIVATE Freetype::Freetype)

pixloom_vectorise(color/jpeg.cpp color/mosaics.cpp drawing/drawing.cpp features/rows.cpp
                  matching/kernels.cpp matching/search.cpp values/cpu.cpp)
