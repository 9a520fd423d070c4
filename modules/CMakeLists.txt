# A module is a plugin, named after its class, that the program loads only when a config names it.
function(add_module class)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${class}/*.c ${class}/*.cpp)
    add_library(${class} MODULE ${sources})
    set_target_properties(${class} PROPERTIES PREFIX "")
    target_include_directories(${class} PRIVATE ../include)
    target_link_libraries(${class} PRIVATE ${ARGN})
    add_dependencies(millrace ${class})
endfunction()

# The first library only replaces tables of the second with those for all its languages.
add_module(DetectLanguage -Wl,--no-as-needed cld2_full cld2 -Wl,--as-needed m)

add_module(LocalModels PkgConfig::LIBRARIES m)

pkg_check_modules(JAVASCRIPT REQUIRED IMPORTED_TARGET javascriptcoregtk-4.1>=2.48)
add_module(ApplyJavascript PkgConfig::JAVASCRIPT PkgConfig::LIBRARIES m)

# What the script stages run around a user's script.
file(GLOB hosts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ApplyJavascript/*.js python/*.py)
foreach(host ${hosts})
    configure_file(${host} ${host} COPYONLY)
endforeach()

# An optional module is all that links to a library from conda-forge. It is built once
# its make target has installed that library; the components that use it are always there.
function(add_optional_module name library headers)
    set(prefix ${CMAKE_BINARY_DIR}/runtimes/${name})
    if(EXISTS ${prefix}/.installed)
        add_module(${name} ${prefix}/lib/lib${library}.so ${ARGN})
        target_include_directories(${name} SYSTEM PRIVATE ${prefix}/include/${headers})
        set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY optional
                                                 BUILD_RPATH_USE_ORIGIN ON)
    endif()
endfunction()

add_optional_module(duckdb duckdb "" dependencies)
add_optional_module(onnx onnxruntime onnxruntime/core/session)
