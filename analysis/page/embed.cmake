# Joins the assets into one page, and writes that as C++. The page allows only the script and the style that
# have these hashes. Run with -DOUTPUT=FILE -P.
cmake_minimum_required(VERSION 3.21)
set(assets ${CMAKE_CURRENT_LIST_DIR}/assets)
set(style_files page.css views.css)
set(script_files dom.js units.js canvas.js tree.js grid.js findings.js metrics.js profile.js flame.js heat.js
  effort.js lanes.js timeline_painter.js timeline_texts.js timeline.js matrix.js loops.js main.js)

function(sha256_in_base64 result text)
  set(digits ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hex "${text}")
  foreach(bit RANGE 0 252 6)
    math(EXPR nibble "${bit} / 4")
    string(SUBSTRING ${hex}0 ${nibble} 2 byte)
    math(EXPR digit "(0x${byte} >> (2 - ${bit} % 4)) & 63")
    string(SUBSTRING ${digits} ${digit} 1 letter)
    string(APPEND encoded ${letter})
  endforeach()
  set(${result} ${encoded}= PARENT_SCOPE)
endfunction()

foreach(part IN ITEMS style script)
  foreach(name IN LISTS ${part}_files)
    file(READ ${assets}/${name} text)
    string(APPEND ${part} "\n${text}")
  endforeach()
  sha256_in_base64(${part}_hash "${${part}}")
endforeach()

set(data ")page\";\nconst std::string_view kPageAfterData = R\"page(")
file(READ ${assets}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "#include \"analysis/page/assets.hpp\"\nnamespace tracefold::page {
const std::string_view kPageBeforeData = R\"page(${page})page\";\n}\n")
