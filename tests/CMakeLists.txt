pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# unit/<folder>/test_<name>.c tests src/<folder> and links that library.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/test_*.c)
foreach(source ${unit_tests})
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME layer)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE unit)
    target_link_libraries(${name} PRIVATE ${layer} PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
