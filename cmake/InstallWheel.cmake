# What a wheel holds: the package, with the library and the command inside it.

set_target_properties(pixloom_cli PROPERTIES INSTALL_RPATH $ORIGIN/..)
install(TARGETS pixloom pixloom_core pixloom_cli
        LIBRARY DESTINATION pixloom RUNTIME DESTINATION pixloom/bin)
install(DIRECTORY python/pixloom DESTINATION .
        FILES_MATCHING PATTERN *.py PATTERN py.typed PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/python/pixloom/_core.pyi DESTINATION pixloom)
install(FILES python/_pixloom_command.py DESTINATION .)
pixloom_install_notices(${SKBUILD_METADATA_DIR}/licenses/third-party)
