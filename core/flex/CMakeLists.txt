tensorstep_library(flex PUBLIC tensorstep_kernels tensorstep_foreign plain::protozero)
