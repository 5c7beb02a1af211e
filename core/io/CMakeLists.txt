tensorstep_library(io PUBLIC tensorstep_runtime PRIVATE PkgConfig::libzip PkgConfig::sndfile ZLIB::ZLIB)
