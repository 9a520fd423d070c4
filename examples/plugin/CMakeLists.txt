cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES C)
find_package(millrace REQUIRED)

set(sources plugin.c console.c phrases.c word_count.c)

add_library(example MODULE ${sources})
set_target_properties(example PROPERTIES PREFIX "")
target_link_libraries(example PRIVATE millrace::plugin)

enable_testing()
add_executable(plugin_test plugin_test.c ${sources})
target_link_libraries(plugin_test PRIVATE millrace::millrace)
add_test(NAME plugin_test COMMAND plugin_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
