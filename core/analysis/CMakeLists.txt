tensorstep_library(analysis PUBLIC tensorstep_debug PRIVATE PkgConfig::re2 ${SENTENCEPIECE_LIBRARY})
