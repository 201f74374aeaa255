# The reference LAPACK and BLAS, linked statically. The system's choice may be OpenBLAS, whose threads
# burn a tenth of a second of CPU on loading, so Debian's own folders for the reference come first.
find_path(lapacke_INCLUDE_DIR lapacke.h PATH_SUFFIXES lapacke)
set(archives "")
foreach(name lapacke lapack blas)
  find_library(${name}_ARCHIVE NAMES ${name}/lib${name}.a lib${name}.a)
  if(NOT ${name}_ARCHIVE OR (name STREQUAL lapacke AND NOT lapacke_INCLUDE_DIR))
    string(APPEND missing_packages " lib${name}-dev")
  else()
    list(APPEND archives ${${name}_ARCHIVE})
  endif()
endforeach()

# src/model/numeric/lapack.c calls only routines that need no libgfortran.
add_library(deps::lapack INTERFACE IMPORTED)
set_target_properties(deps::lapack PROPERTIES
  INTERFACE_LINK_LIBRARIES "${archives}"
  INTERFACE_INCLUDE_DIRECTORIES ${lapacke_INCLUDE_DIR})
list(APPEND library_dependencies deps::lapack)
