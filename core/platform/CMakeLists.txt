tensorstep_library(platform PUBLIC tensorstep_base PRIVATE ${CMAKE_DL_LIBS})
