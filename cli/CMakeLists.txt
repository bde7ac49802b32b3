add_executable(pixloom_cli
  info.cpp inputs.cpp main.cpp outputs.cpp progress.cpp run.cpp steps.cpp view.cpp workers.cpp)
target_link_libraries(pixloom_cli PRIVATE pixloom::pixloom CLI11::CLI11 Threads::Threads)
set_target_properties(pixloom_cli PROPERTIES OUTPUT_NAME pixloom)
# The parser takes far longer to optimise than to run.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
pixloom_unite(pixloom_cli)
