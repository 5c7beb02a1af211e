tensorstep_library(analysis ALONE pair_sums PUBLIC tensorstep_debug PRIVATE hwy::hwy PkgConfig::re2 plain::sentencepiece)
