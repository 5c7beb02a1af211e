tensorstep_library(io PUBLIC tensorstep_runtime
                   PRIVATE PkgConfig::libzip PkgConfig::sndfile PkgConfig::soxr PkgConfig::re2 PkgConfig::yaml
                           plain::sentencepiece ZLIB::ZLIB nlohmann_json::nlohmann_json)
