tensorstep_library(io PUBLIC tensorstep_runtime
                   PRIVATE PkgConfig::libzip PkgConfig::sndfile ZLIB::ZLIB nlohmann_json::nlohmann_json)
