# The children of TextExtractor and ApplyOCR. Their libraries stay out of the main program.
pkg_check_modules(PARSERS REQUIRED IMPORTED_TARGET gio-2.0 gmime-3.0 icu-i18n libarchive libgsf-1 libzip)
pkg_check_modules(IMAGES REQUIRED IMPORTED_TARGET lept)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/modules)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(millrace-extract ${sources})
target_link_libraries(millrace-extract PRIVATE formats PkgConfig::PARSERS)

add_executable(millrace-image image/main.c)
target_link_libraries(millrace-image PRIVATE PkgConfig::IMAGES)

add_dependencies(millrace millrace-extract millrace-image)
