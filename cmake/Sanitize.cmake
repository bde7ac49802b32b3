# PIXLOOM_SANITIZE: instruments every C++ target, so that the first finding ends the program.

if(NOT PIXLOOM_SANITIZE)
  return()
elseif(PIXLOOM_SANITIZE STREQUAL "address")
  set(sanitizers address,undefined,float-cast-overflow)
  # Sees an index past the size of a container that is still within its memory.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(PIXLOOM_SANITIZE STREQUAL "thread")
  set(sanitizers thread)
else()
  message(FATAL_ERROR "PIXLOOM_SANITIZE is \"${PIXLOOM_SANITIZE}\"; use address, thread or OFF.")
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${sanitizers};-fno-sanitize-recover=all>"
                    "$<$<COMPILE_LANGUAGE:CXX>:-fno-omit-frame-pointer;-g1>")
# Calls in place of inline checks compile faster.
add_compile_options(
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=asan-instrumentation-with-call-threshold=0>")
add_link_options(-fsanitize=${sanitizers})
