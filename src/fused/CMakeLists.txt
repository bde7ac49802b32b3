target_sources(pixloom_objects PRIVATE launch.cpp shortcut.cpp tables.cpp upload.cpp
  cpu/antialias.cpp cpu/band_rows.cpp cpu/color_rows.cpp cpu/filter_rows.cpp cpu/move_rows.cpp
  cpu/packed.cpp cpu/pixel_rows.cpp cpu/resampler.cpp cpu/row_program.cpp cpu/run.cpp
  cpu/scratch.cpp cpu/source_rows.cpp cpu/strip.cpp cpu/target_rows.cpp cpu/tone_rows.cpp
  cpu/warp.cpp cpu/warp_moves.cpp cpu/warp_rows.cpp)
pixloom_vectorise(cpu/color_rows.cpp cpu/tone_rows.cpp)

if(PIXLOOM_WITH_CUDA)
  target_sources(pixloom_objects PRIVATE cuda/run.cpp cuda/table_cache.cpp
                 cuda/bands.cu cuda/cells.cu cuda/general.cu cuda/pixels.cu cuda/tables.cu
                 cuda/taps.cu cuda/gather.cu cuda/slide.cu cuda/values.cu cuda/warp.cu cuda/warp_values.cu)
else()
  target_sources(pixloom_objects PRIVATE cuda/absent.cpp)
endif()
