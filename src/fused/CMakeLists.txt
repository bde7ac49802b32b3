target_sources(pixloom_objects PRIVATE launch.cpp shortcut.cpp tables.cpp upload.cpp cpu/run.cpp cuda/absent.cpp)
