target_sources(pixloom_objects PRIVATE launch.cpp shortcut.cpp tables.cpp upload.cpp cpu/run.cpp)
if(PIXLOOM_WITH_CUDA)
  target_sources(pixloom_objects PRIVATE cuda/run.cpp cuda/table_cache.cpp
                 cuda/antialias.cu cuda/general.cu cuda/tables.cu cuda/two_tap.cu)
else()
  target_sources(pixloom_objects PRIVATE cuda/absent.cpp)
endif()
