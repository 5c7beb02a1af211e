tensorstep_library(analysis PUBLIC tensorstep_debug PRIVATE PkgConfig::re2)
