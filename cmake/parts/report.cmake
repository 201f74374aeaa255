# The styles and scripts of HTML pages become arrays in the library. CMake itself converts them, so
# nothing has to run on the target when cross-compiling.
set(assets_source "#include \"report/html/assets.h\"\n")

# Adds the text in the variable `text_variable` as jk_asset_NAME.
function(embed_text name text_variable)
  set(scratch ${PROJECT_BINARY_DIR}/generated/asset.txt)
  file(WRITE ${scratch} "${${text_variable}}")
  file(READ ${scratch} hex HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  set(assets_source "${assets_source}const unsigned char jk_asset_${name}[] = {\n${bytes}0};\n"
      PARENT_SCOPE)
endfunction()

file(GLOB assets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/report/html/assets/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(asset ${assets})
  get_filename_component(asset_name ${asset} NAME)
  string(MAKE_C_IDENTIFIER ${asset_name} asset_name)
  file(READ ${asset} asset_text)
  embed_text(${asset_name} asset_text)
endforeach()

# Version 2 of dygraphs makes the timeline zoom. Older releases of Ubuntu lack it.
find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
set(dygraphs "")
if(DYGRAPHS_SCRIPT)
  file(READ ${DYGRAPHS_SCRIPT} dygraphs)
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" dygraphs "${dygraphs}")
  file(READ ${PROJECT_SOURCE_DIR}/cmake/parts/dygraphs-licence.txt dygraphs_licence)
  string(PREPEND dygraphs "/*\n${dygraphs_licence}*/\n")
  install(FILES cmake/parts/dygraphs-licence.txt DESTINATION ${CMAKE_INSTALL_DOCDIR})
else()
  message(WARNING "Reports will have a timeline that does not zoom. Install libjs-dygraphs, or "
                  "give -DDYGRAPHS_SCRIPT=/path/to/dygraph.min.js.")
endif()
embed_text(dygraphs_js dygraphs)

# By way of a copy, which is left alone while nothing changes.
file(WRITE ${PROJECT_BINARY_DIR}/generated/assets.c.new "${assets_source}")
configure_file(${PROJECT_BINARY_DIR}/generated/assets.c.new ${PROJECT_BINARY_DIR}/generated/assets.c
               COPYONLY)
list(APPEND library_sources ${PROJECT_BINARY_DIR}/generated/assets.c)
