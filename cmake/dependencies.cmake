set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

set(missing_packages "")

# Makes the target deps::NAME, or notes the Debian package that would bring it.
function(find_dependency_library name header package)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    set(missing_packages "${missing_packages} ${package}" PARENT_SCOPE)
    return()
  endif()
  add_library(deps::${name} UNKNOWN IMPORTED)
  set_target_properties(deps::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

find_dependency_library(z zlib.h zlib1g-dev)
find_dependency_library(jansson jansson.h libjansson-dev)
find_dependency_library(csv csv.h libcsv-dev)
find_dependency_library(pcre2-8 pcre2.h libpcre2-dev)
find_dependency_library(yajl yajl/yajl_parse.h libyajl-dev)
find_dependency_library(zstd zstd.h libzstd-dev)
if(JOULEKIT_TESTS)
  # Debian has it only as a shared library, which will do for a static build's tests too.
  list(APPEND CMAKE_FIND_LIBRARY_SUFFIXES .so)
  find_dependency_library(cmocka cmocka.h libcmocka-dev)
  list(POP_BACK CMAKE_FIND_LIBRARY_SUFFIXES)
endif()
