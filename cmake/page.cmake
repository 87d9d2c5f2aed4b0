# Joins the files of the --explain page, and adds them to `library_sources` as an array of bytes.
#
# The scripts are modules, which become one: their imports and the word `export` are dropped. So
# their top-level names are unique, and only main.js, which comes last, acts as it loads.
function(phial_embed_page output)
  set(folder ${PROJECT_SOURCE_DIR}/src/explain/page)
  file(GLOB modules CONFIGURE_DEPENDS ${folder}/*.js)
  list(REMOVE_ITEM modules ${folder}/main.js)
  list(APPEND modules ${folder}/main.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
               ${modules} ${folder}/index.html ${folder}/style.css)

  set(script "")
  foreach(module IN LISTS modules)
    file(READ ${module} text)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    string(APPEND script "${text}")
  endforeach()
  file(READ ${folder}/style.css style)
  file(READ ${folder}/index.html page)
  string(REPLACE [[<link rel="stylesheet" href="style.css" />]] "<style>\n${style}</style>"
         page "${page}")
  string(REPLACE [[ src="main.js">]] ">\n${script}" page "${page}")
  string(REGEX REPLACE "[ \n]*</body>.*" "\n" page "${page}")

  string(HEX "${page}" bytes)
  string(REPEAT "." 64 line)
  string(REGEX REPLACE "${line}" "\\0\n" bytes "${bytes}")
  string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
/* Made by cmake/page.cmake. */
#include "explain/assets.h"

static const unsigned char bytes[] = {
@bytes@
};

struct string ph_page_assets(void)
{
    return (struct string){(const char *)bytes, sizeof bytes};
}
]])
endfunction()

phial_embed_page(${PROJECT_BINARY_DIR}/page_assets.c)
list(APPEND library_sources ${PROJECT_BINARY_DIR}/page_assets.c)
