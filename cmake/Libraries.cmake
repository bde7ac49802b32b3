# What the shared libraries export, and the names that they are loaded by.

# Hidden visibility does not hide the standard library's templates, nor what comes from static
# libraries such as the CUDA runtime. A version script does.
function(pixloom_export_only target script)
  cmake_path(ABSOLUTE_PATH script)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

function(pixloom_shared_library target script)
  pixloom_export_only(${target} ${script})
  # Threads and handlers of fork outlive a dlclose, so their code has to stay.
  target_link_options(${target} PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic-functions
                                        LINKER:-z,nodelete)
  # A minor version may add a member to a struct of arguments. That keeps sources working and not
  # binaries, so each gets a SONAME of its own. A wheel cannot hold the links that go with it.
  if(NOT SKBUILD)
    set_target_properties(${target} PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
endfunction()
