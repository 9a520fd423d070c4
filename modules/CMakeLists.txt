# A module is a plugin, named after its class, that the program loads only when a config names it.
function(add_module class)
    file(GLOB sources CONFIGURE_DEPENDS ${class}/*.c ${class}/*.cpp)
    add_library(${class} MODULE ${sources})
    set_target_properties(${class} PROPERTIES PREFIX "")
    target_include_directories(${class} PRIVATE ../include)
    target_link_libraries(${class} PRIVATE ${ARGN})
    add_dependencies(millrace ${class})
endfunction()

# The first library only replaces tables of the second with those for all its languages.
add_module(DetectLanguage -Wl,--no-as-needed cld2_full cld2 -Wl,--as-needed m)
