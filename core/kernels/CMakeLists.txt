# Highway includes each file of routines once for every instruction set.
tensorstep_library(kernels OWN_HEADER ALONE "_routines|/instruction_set"
                   PUBLIC tensorstep_runtime PRIVATE hwy::hwy plain::kissfft plain::farmhash)

# Integers wrap as they do in the stock runtime, and no fused multiply-add may change a reference result.
target_compile_options(tensorstep_kernels PRIVATE -fwrapv -ffp-contract=off $<$<CONFIG:Debug>:-O2>)
