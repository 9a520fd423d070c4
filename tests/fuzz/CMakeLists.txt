# Each fuzz_<name>.c is a libFuzzer program. This needs clang; see `make fuzz`.
pkg_check_modules(SIMDJSON REQUIRED IMPORTED_TARGET simdjson)

# Of the later folders, only what the targets reach.
set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
    ${src}/indexers/*.c ${src}/stages/pinecone/connection.c ${src}/stages/matching/query/*.c
    ${src}/stages/parsing/date_[cr]*.c ${src}/stages/parsing/zone_text.c)
add_library(fuzzed STATIC ${sources} ../unit/json_oracle.cpp)
target_include_directories(fuzzed PUBLIC ../unit)
target_link_libraries(fuzzed PUBLIC formats PkgConfig::SIMDJSON)

# These are linked but not fuzzed, and compile in a fraction of the time when plain.
file(GLOB_RECURSE bystanders ${src}/clients/*.c ${src}/engine/*.c ${src}/flow/*.c
    ${src}/messaging/*.c ${src}/indexers/sqlite/*.c)
list(FILTER bystanders EXCLUDE REGEX "/src/clients/(cluster|http|solr)/|(keywords|search_text).c$")
set_source_files_properties(${bystanders} DIRECTORY . ${PROJECT_SOURCE_DIR}
    PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all;-fno-sanitize=fuzzer-no-link")

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${name} PRIVATE fuzzed)
    add_dependencies(fuzzers ${name})
endforeach()
target_link_options(fuzz_hocon PRIVATE LINKER:--wrap=mr_load_include)
target_link_options(fuzz_html PRIVATE LINKER:--wrap=mr_html_parse_fragment)
