# Each example checks its own result, and runs on the GPU if there is one.
foreach(example crop_batch nv12_detector opencv_round_trip tour)
  add_executable(example_${example} ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE pixloom::pixloom)
  target_compile_options(example_${example} PRIVATE -O0)
  add_test(NAME example_${example} COMMAND example_${example})
endforeach()
target_link_libraries(example_opencv_round_trip PRIVATE pixloom_opencv)
