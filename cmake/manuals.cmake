# Installs manual pages and shell completion. They are written at that moment from
# the program's own help, so that they cannot go stale.
function(install_manuals)
  find_package(Python3 3.8 QUIET COMPONENTS Interpreter)
  if(NOT Python3_FOUND OR CMAKE_CROSSCOMPILING)
    message(STATUS "Left out: manual pages and completion, which need python3 and a native build.")
    return()
  endif()
  # A folder of its own, since several installations may be made from one build at a time.
  install(CODE "
    string(RANDOM LENGTH 12 suffix)
    set(folder \"${PROJECT_BINARY_DIR}/manuals-\${suffix}\")
    execute_process(
      COMMAND [[${Python3_EXECUTABLE}]] -B [[${PROJECT_SOURCE_DIR}/packaging/manuals/write_manuals.py]]
              [[$<TARGET_FILE:joulekit-cli>]] \"\${folder}\"
      RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR \"The manual pages could not be written.\")
    endif()
    get_filename_component(share [[${CMAKE_INSTALL_DATADIR}]] ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}\")
    file(INSTALL \"\${folder}/\" DESTINATION \"\${share}\")
    file(REMOVE_RECURSE \"\${folder}\")")
endfunction()
