# The program and the library find modules/ beside their own file, so all three share a folder,
# which links lead to. Every path is relative: an installed tree can be moved.
include(CMakePackageConfigHelpers)
set(home lib/millrace)

install(TARGETS millrace DESTINATION ${home})
install(TARGETS libmillrace EXPORT millrace LIBRARY DESTINATION ${home} INCLUDES DESTINATION include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/modules DESTINATION ${home} USE_SOURCE_PERMISSIONS
        PATTERN CMakeFiles EXCLUDE PATTERN *.cmake EXCLUDE PATTERN __pycache__ EXCLUDE
        PATTERN optional EXCLUDE)
file(GLOB runtimes RELATIVE ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/runtimes/*/lib)
foreach(folder modules/optional lib ${runtimes})
    if(runtimes)
        install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/ DESTINATION ${home}/${folder}
                OPTIONAL COMPONENT optional)
    endif()
endforeach()
install(DIRECTORY include/millrace DESTINATION include)

install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/millrace)
install(DIRECTORY docs examples DESTINATION share/doc/millrace
        REGEX "/(__pycache__|build|failed|[.][^/]+)$|[.]db(-[a-z]+)?$" EXCLUDE)
set(completion packaging/completion/millrace)
install(FILES ${completion}.bash DESTINATION share/bash-completion/completions RENAME millrace)
install(FILES ${completion}.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ${completion}.zsh DESTINATION share/zsh/site-functions RENAME _millrace)

# Not a step of the build, where a sanitized program could not always be run.
install(CODE "
    set(version ${PROJECT_VERSION})
    execute_process(COMMAND \"$<TARGET_FILE:millrace>\" man OUTPUT_VARIABLE commands
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(page \"\${CMAKE_INSTALL_PREFIX}/share/man/man1/millrace.1\")
    configure_file(\"${PROJECT_SOURCE_DIR}/packaging/millrace.1.in\" \"\$ENV{DESTDIR}\${page}\"
                   @ONLY NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${page}\")")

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
