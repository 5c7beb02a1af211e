tensorstep_library(runtime PUBLIC tensorstep_model PRIVATE ${PTHREADPOOL_LIBRARY})
