tensorstep_library(flex PUBLIC tensorstep_kernels PRIVATE ${CMAKE_DL_LIBS})
