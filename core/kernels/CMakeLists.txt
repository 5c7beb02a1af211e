# Highway includes each file of routines once for every instruction set.
tensorstep_library(kernels OWN_HEADER ALONE "_routines|/instruction_set" APART /simd/ /support/ /recurrent/ /micro/
                   PUBLIC tensorstep_runtime PRIVATE hwy::hwy plain::kissfft plain::farmhash)

# Integers wrap as they do in the stock runtime, and no fused multiply-add may change a reference result.
target_compile_options(tensorstep_kernels PRIVATE -fwrapv -ffp-contract=off $<$<CONFIG:Debug>:-O2>)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Highway marks its NEON code with this extension, and GCC inlines it only into code that has it too, which
    # std::array's constructors otherwise lack. No routine uses the extension's instructions.
    target_compile_options(tensorstep_kernels PRIVATE -march=armv8-a+crypto)
endif()
