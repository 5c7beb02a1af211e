tensorstep_library(model PUBLIC tensorstep_base PRIVATE PkgConfig::libzip)
