target_sources(pixloom_objects PRIVATE
  bmp.cpp codec.cpp file.cpp jpeg.cpp load.cpp loader.cpp npy.cpp orientation.cpp png.cpp pnm.cpp
  save.cpp tiff.cpp webp.cpp worker.cpp)
if(PIXLOOM_WITH_CUDA)
  target_sources(pixloom_objects PRIVATE nvjpeg.cpp)
else()
  target_sources(pixloom_objects PRIVATE absent.cpp)
endif()
target_link_libraries(pixloom_objects PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF pixloom_webp)
