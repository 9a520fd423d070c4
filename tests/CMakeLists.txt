pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(SIMDJSON REQUIRED IMPORTED_TARGET simdjson)

# Tests link the same objects as the program, but need not be optimised again as a whole.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

add_library(json_oracle STATIC unit/json_oracle.cpp)
target_link_libraries(json_oracle PRIVATE PkgConfig::SIMDJSON)

function(add_unit_test name source library)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE unit)
    target_compile_definitions(${name} PRIVATE MR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name} PRIVATE ${library} json_oracle PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
endfunction()

# The code that has a processor-specific path, built without it.
file(GLOB sources CONFIGURE_DEPENDS ../src/base/*.c ../src/base/*.cpp ../src/document/*.c)
add_library(portable STATIC ${sources})
target_compile_definitions(portable PUBLIC MR_PORTABLE_SIMD)
target_link_libraries(portable PUBLIC dependencies)
add_unit_test(test_text_portable unit/base/test_text.c portable)
add_unit_test(test_json_portable unit/document/test_json.c portable)

# unit/<folder>/test_<name>.c tests src/<folder> and links that library.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/test_*.c)
foreach(source ${unit_tests})
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME layer)
    if(layer STREQUAL "library")
        set(layer libmillrace dependencies) # As users link to it.
    endif()
    add_unit_test(${name} ${source} "${layer}")
endforeach()

# Plugins for the system tests. They see the public headers alone.
function(add_plugin name)
    add_library(${name} MODULE ${ARGN})
    set_target_properties(${name} PROPERTIES PREFIX "")
    target_include_directories(${name} PRIVATE ../include)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS plugin/probe*.c)
add_plugin(probes ${sources})
add_plugin(other_abi plugin/other_abi.c)
add_plugin(http_probe plugin/http_probe.c)

# The local models' tokenizers, for tests that compare them with the original library.
file(GLOB sources CONFIGURE_DEPENDS ../modules/LocalModels/tokenizer/*.c)
add_executable(tokenize tools/tokenize.c ../modules/LocalModels/settings.c ${sources})
target_include_directories(tokenize PRIVATE ../modules/LocalModels)
target_link_libraries(tokenize PRIVATE document)

# The tests build this outside the tree; here it is only compiled, for warnings and for the linter.
file(GLOB sources CONFIGURE_DEPENDS ../examples/plugin/*.c)
add_library(example_plugin OBJECT ${sources})
target_include_directories(example_plugin PRIVATE ../include)

# Likewise the fuzz targets, which have a build of their own.
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.c)
add_library(fuzz_targets OBJECT ${sources})
target_include_directories(fuzz_targets PRIVATE unit)
target_link_libraries(fuzz_targets PRIVATE dependencies)
