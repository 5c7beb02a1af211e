set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # These settings let the cache serve precompiled headers, and other checkouts of the project.
    set(CMAKE_CXX_COMPILER_LAUNCHER
        env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold LINKS_WITH_MOLD)
if(LINKS_WITH_MOLD)
    add_link_options(-fuse-ld=mold)
endif()

# Designated initializers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers -fno-semantic-interposition -pthread)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC 12 reports overlapping copies in ordinary string concatenation, and takes a source that a unit of
    # tensorstep_add_sources includes for a header.
    add_compile_options(-Wno-restrict -Wno-subobject-linkage)
    # Collecting garbage less often saves the compiler a tenth of its time.
    add_compile_options(--param=ggc-min-heapsize=600000)
    if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
        # It drops a variable's value before `variable = call()`, though the call may throw and a handler read it.
        add_compile_options(-fno-tree-dse)
    endif()
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # Clang refuses a header that was precompiled at another level of optimization, and levels differ by file.
    set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
    # libstdc++ 12's stable_sort calls a function that it has deprecated.
    include(CheckCXXSourceCompiles)
    set(CMAKE_REQUIRED_FLAGS -Werror=deprecated-declarations)
    check_cxx_source_compiles("#include <algorithm>\nint main() { int a[2]{}; std::stable_sort(a, a + 2); }" SORTS_QUIETLY)
    unset(CMAKE_REQUIRED_FLAGS)
    if(NOT SORTS_QUIETLY)
        add_compile_options(-Wno-deprecated-declarations)
    endif()
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # Where fused multiply-add is standard, compilers use it unasked, and results would differ from x86-64's.
    add_compile_options(-ffp-contract=off)
endif()
if(TENSORSTEP_WERROR)
    add_compile_options(-Werror)
endif()

if(TENSORSTEP_SANITIZE)
    add_compile_options(-fsanitize=${TENSORSTEP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${TENSORSTEP_SANITIZE})
endif()
