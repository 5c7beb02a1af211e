# The tables of rules name operators without their enum, which would hide other files' names.
tensorstep_library(targets PUBLIC tensorstep_flex COLD "\\.cpp$" ALONE "(_rules|gpu|version_causes|dynamic_tensors)\\.cpp$")
