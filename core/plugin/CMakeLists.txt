tensorstep_library(plugin PUBLIC tensorstep_runtime PRIVATE ${CMAKE_DL_LIBS})
