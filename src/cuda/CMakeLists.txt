target_sources(pixloom_objects PRIVATE absent.cpp)
