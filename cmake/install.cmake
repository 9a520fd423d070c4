# The program and the library find modules/ beside their own file, so all three share a folder,
# which links lead to. Every path is relative: an installed tree can be moved.
include(CMakePackageConfigHelpers)
set(home lib/millrace)

install(TARGETS millrace DESTINATION ${home})
install(TARGETS libmillrace EXPORT millrace LIBRARY DESTINATION ${home} INCLUDES DESTINATION include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/modules DESTINATION ${home} USE_SOURCE_PERMISSIONS
        PATTERN CMakeFiles EXCLUDE PATTERN *.cmake EXCLUDE)
file(GLOB runtimes RELATIVE ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/runtimes/*/lib)
foreach(folder lib ${runtimes})
    install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/ DESTINATION ${home}/${folder} OPTIONAL)
endforeach()
install(DIRECTORY include/millrace DESTINATION include)

function(install_link folder name target)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
    file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION ${folder})
endfunction()

install_link(bin millrace ../${home}/millrace)
install_link(lib libmillrace.so.1 millrace/libmillrace.so.1)
install_link(lib libmillrace.so libmillrace.so.1)

configure_file(cmake/millrace.pc.in millrace.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/millrace.pc DESTINATION lib/pkgconfig)

# A plugin links to nothing: it takes the API from whichever program loads it.
add_library(plugin INTERFACE)
install(TARGETS plugin EXPORT millrace INCLUDES DESTINATION include)
install(EXPORT millrace NAMESPACE millrace:: FILE millrace-config.cmake DESTINATION lib/cmake/millrace)
write_basic_package_version_file(millrace-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/millrace-config-version.cmake DESTINATION lib/cmake/millrace)
