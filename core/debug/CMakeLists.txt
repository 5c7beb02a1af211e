tensorstep_library(debug PUBLIC tensorstep_kernels tensorstep_flex tensorstep_plugin tensorstep_io
                   PRIVATE nlohmann_json::nlohmann_json)
