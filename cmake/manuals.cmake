# install_manuals(FOLDER) installs manual pages and shell completion, as under /usr/share. They are
# written at that moment from the program's own help, so that they cannot go stale.
function(install_manuals destination)
  find_package(Python3 3.8 QUIET COMPONENTS Interpreter)
  if(NOT Python3_FOUND OR CMAKE_CROSSCOMPILING)
    message(STATUS "Left out: manual pages and completion, which need python3 and a native build.")
    return()
  endif()
  set(folder ${PROJECT_BINARY_DIR}/manuals)
  install(CODE "
    file(REMOVE_RECURSE [[${folder}]])
    execute_process(
      COMMAND [[${Python3_EXECUTABLE}]] -B [[${PROJECT_SOURCE_DIR}/packaging/manuals/write_manuals.py]]
              [[$<TARGET_FILE:joulekit-cli>]] [[${folder}]]
      RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR \"The manual pages could not be written.\")
    endif()")
  install(DIRECTORY ${folder}/ DESTINATION ${destination})
  # Under sudo they would stay behind as root's.
  install(CODE "file(REMOVE_RECURSE [[${folder}]])")
endfunction()
