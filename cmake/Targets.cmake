# tensorstep_add_sources(TARGET files... [ALONE regex] [OPTIONS options...])
# Compiles the files some thirty at a time, because most of a file's time goes into the headers and templates that it
# shares with the others. Names in their unnamed namespaces must therefore differ. Files that match ALONE are left out
# of this. CMake's own unity files hold absolute paths, which the compiler cache cannot share.
function(tensorstep_add_sources target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "ALONE" "OPTIONS")
    set(most_in_unit 32)
    set(joined "")
    foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
        if(NOT TENSORSTEP_UNITY OR (arg_ALONE AND source MATCHES "${arg_ALONE}"))
            target_sources(${target} PRIVATE ${source})
            set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS ${arg_OPTIONS})
        else()
            file(RELATIVE_PATH source ${PROJECT_SOURCE_DIR} ${source})
            list(APPEND joined "#include \"${source}\"\n")
        endif()
    endforeach()
    while(joined)
        list(LENGTH joined left)
        math(EXPR size "(${left} - 1) / ((${left} - 1) / ${most_in_unit} + 1) + 1")
        list(SUBLIST joined 0 ${size} lines)
        list(REMOVE_ITEM joined ${lines})
        list(JOIN lines "" text)
        # A unit is named after its first file.
        string(REGEX MATCH "\"([^.]*)" first "${text}")
        string(MAKE_C_IDENTIFIER ${CMAKE_MATCH_1} unit)
        file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/units/${unit}.cpp CONTENT "${text}" @ONLY)
        target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/units/${unit}.cpp)
        set_source_files_properties(${PROJECT_BINARY_DIR}/units/${unit}.cpp PROPERTIES SKIP_AUTOGEN ON
                                    COMPILE_OPTIONS "${arg_OPTIONS}")
    endwhile()
endfunction()

function(tensorstep_share_header target owner)
    if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
        target_precompile_headers(${target} REUSE_FROM ${owner})
    endif()
endfunction()

set(TENSORSTEP_COMMON_HEADERS <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <deque> <filesystem> <functional>
    <map> <memory> <mutex> <numeric> <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h>)

# tensorstep_library(NAME [PUBLIC libraries...] [PRIVATE libraries...] [ALONE regex] [EXCEPT regex] [APART regexes...]
#                    [COLD regex] [OWN_HEADER])
# Makes the static library tensorstep_NAME from the sources in and below the current folder. Those that match one of
# APART are compiled only with each other. Those that match COLD have no loops over tensors, and are optimized less.
# It shares the precompiled header of tensorstep_base, unless it has options that need an OWN_HEADER.
function(tensorstep_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "OWN_HEADER" "ALONE;EXCEPT;COLD" "PUBLIC;PRIVATE;APART")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    if(arg_EXCEPT)
        list(FILTER sources EXCLUDE REGEX "${arg_EXCEPT}")
    endif()
    add_library(tensorstep_${name} STATIC)
    foreach(pattern IN LISTS arg_COLD arg_APART ITEMS ".")
        set(matching ${sources})
        list(FILTER matching INCLUDE REGEX "${pattern}")
        list(FILTER sources EXCLUDE REGEX "${pattern}")
        string(COMPARE EQUAL "${pattern}" "${arg_COLD}" is_cold)
        tensorstep_add_sources(tensorstep_${name} ${matching} ALONE "${arg_ALONE}"
                               OPTIONS "$<$<AND:${is_cold},$<CONFIG:Release>>:-O1>")
    endforeach()
    target_include_directories(tensorstep_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(tensorstep_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    if(arg_OWN_HEADER)
        target_precompile_headers(tensorstep_${name} PRIVATE ${TENSORSTEP_COMMON_HEADERS})
    else()
        tensorstep_share_header(tensorstep_${name} tensorstep_base)
    endif()
    if(TENSORSTEP_FUZZ)
        tensorstep_instrument_for_fuzzing(tensorstep_${name})
    endif()
endfunction()

function(tensorstep_instrument_for_fuzzing target)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth)
    if(target MATCHES "kernels|layout")
        # Reporting every comparison would slow their inner loops many times over.
        target_compile_options(${target} PRIVATE -fno-sanitize-coverage=trace-cmp)
    endif()
endfunction()
