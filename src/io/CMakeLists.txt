pixloom_require(JPEG libjpeg-dev)
pixloom_require(PNG libpng-dev)

target_sources(pixloom_objects PRIVATE
  codec.cpp file.cpp jpeg.cpp load.cpp npy.cpp orientation.cpp png.cpp save.cpp)
target_link_libraries(pixloom_objects PRIVATE JPEG::JPEG PNG::PNG)
