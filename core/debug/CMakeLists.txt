tensorstep_library(debug ALONE value_summary COLD "/workspace[a-z_]*\\.cpp$" PUBLIC tensorstep_scenario
                   PRIVATE nlohmann_json::nlohmann_json plain::farmhash)

# GCC vectorises loops of unknown length only at this level.
set_source_files_properties(value_summary.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
# Reading JSON gains nothing from more, and is slow to optimize.
set_source_files_properties(workspace.cpp workspace_json.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
