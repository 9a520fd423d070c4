set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# `{arena}` is how a builder starts, and few callbacks need all their parameters.
add_compile_options(-g -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-unused-parameter)
# With this, code that can go in the library is as fast in the program.
add_compile_options(-fno-semantic-interposition)
add_link_options(LINKER:--as-needed)

if(MR_WERROR)
    add_compile_options(-Werror)
endif()
if(MR_PORTABLE_SIMD)
    add_compile_definitions(MR_PORTABLE_SIMD)
endif()
if(MR_FUZZ)
    # Clang, unlike GCC, does not define this, and arenas poison their memory only with it.
    add_compile_definitions(__SANITIZE_ADDRESS__)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(MR_SANITIZE)
    add_compile_definitions(MR_SANITIZED)
    add_compile_options(-O1 -g1 -fno-omit-frame-pointer -fsanitize=${MR_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${MR_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    # Components reach documents through opaque types; link-time optimisation inlines those calls.
    add_compile_options(-O3)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()
