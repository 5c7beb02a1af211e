tensorstep_library(runtime PUBLIC tensorstep_model PRIVATE Threads::Threads)
