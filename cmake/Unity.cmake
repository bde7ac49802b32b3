# Most of a small file's compile time goes to the headers and templates that its neighbours use too.
# With PIXLOOM_UNITY, a target's C++ files in one folder are one translation unit, so the names in
# their unnamed namespaces must differ. CUDA files, and files with flags of their own, stay alone.
function(pixloom_unite target)
  if(NOT PIXLOOM_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header, where types of an unnamed namespace would be a fault.
  set_property(TARGET ${target} APPEND PROPERTY UNITY_BUILD_CODE_BEFORE_INCLUDE "#ifndef __clang__
#pragma GCC diagnostic ignored \"-Wsubobject-linkage\"
#endif
// NOLINTNEXTLINE(bugprone-suspicious-include)")

  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    # Highway includes such a file again for each instruction set.
    file(STRINGS ${source} includes_itself REGEX "<hwy/foreach_target\\.h>")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
