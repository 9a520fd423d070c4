cmake_minimum_required(VERSION 3.25)
file(STRINGS include/millrace/base.h version REGEX "define MR_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(millrace VERSION ${version} LANGUAGES C CXX)

set(MR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(MR_PORTABLE_SIMD "Use the portable path in place of x86-64 instructions" OFF)
option(MR_WERROR "Treat warnings as errors" OFF)
option(MR_TESTS "Build the tests" OFF)
option(MR_FUZZ "Build the fuzz targets, with clang and MR_SANITIZE" OFF)

include(cmake/flags.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    glib-2.0 icu-uc libfyaml libisal libpcre2-8 libxml-2.0 libxxhash sqlite3)
# Loaded on first use, so only their headers are needed.
pkg_check_modules(CURL REQUIRED libcurl>=7.87)
pkg_check_modules(WEB REQUIRED libmicrohttpd>=0.9.75)
pkg_check_modules(SQL REQUIRED libmariadb libpq>=15.1 odbc)
pkg_check_modules(KAFKA REQUIRED hiredis rdkafka>=2.0)
find_path(MODEST_HEADERS myhtml/myhtml.h REQUIRED)

add_library(dependencies INTERFACE)
target_include_directories(dependencies INTERFACE include src ${CURL_INCLUDE_DIRS} ${MODEST_HEADERS})
target_include_directories(dependencies SYSTEM INTERFACE ${SQL_INCLUDE_DIRS})
target_link_libraries(dependencies INTERFACE PkgConfig::LIBRARIES Threads::Threads m)

# One library a folder, each linked to the one before, so that a folder cannot call a later one.
set(below dependencies)
foreach(layer base document config clients flow messaging engine formats connectors stages indexers
        library)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${layer}/*.c src/${layer}/*.cpp)
    add_library(${layer} STATIC ${sources})
    target_link_libraries(${layer} PUBLIC ${below})
    list(APPEND objects $<TARGET_OBJECTS:${layer}>)
    set(below ${layer})
endforeach()

# The server is the program's alone, and has the dashboard built in.
set(dashboard ${PROJECT_SOURCE_DIR}/src/server/dashboard)
file(GLOB assets CONFIGURE_DEPENDS ${dashboard}/*)
add_custom_command(OUTPUT assets.c DEPENDS ${assets} cmake/embed.cmake
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${dashboard} -DOUTPUT=assets.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB sources CONFIGURE_DEPENDS src/server/*.c)
add_library(server STATIC ${sources} assets.c)
target_link_libraries(server PUBLIC dependencies)

# Plugins find the public API in the program itself, so all of it is linked in and exported.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(millrace ${sources} ${objects})
target_link_libraries(millrace PRIVATE server)
set_property(TARGET millrace PROPERTY ENABLE_EXPORTS ON)
# For the C++ library that optional modules bring: see scripts/install-runtime.
set_target_properties(millrace PROPERTIES BUILD_RPATH "$ORIGIN/lib" INSTALL_RPATH "$ORIGIN/lib")

# The same objects, for programs that run or test configs themselves.
add_library(libmillrace SHARED ${objects})
target_link_libraries(libmillrace PRIVATE dependencies)
set_target_properties(libmillrace PROPERTIES OUTPUT_NAME millrace SOVERSION 1 EXPORT_NAME millrace)

add_subdirectory(modules)
add_subdirectory(src/extract)
include(cmake/install.cmake)

add_executable(bulk_sink bench/bulk_sink.c)
target_link_libraries(bulk_sink PRIVATE dependencies)
add_executable(embedder bench/embedder.c)
target_link_libraries(embedder PRIVATE libmillrace dependencies)

if(MR_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(MR_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
