set(wording "hypotheses|investigation|preprocessing|proof|structure|verdict|ranking|half_fault")
set(checks "(accuracy|file|half|placeholder|quantization|target|wiring)_checks")
tensorstep_library(analysis ALONE pair_sums
                   COLD "/analysis/(bisect|explain|language|profile|repair|targets)/|(${wording}|${checks})\\.cpp$"
                   PUBLIC tensorstep_debug PRIVATE hwy::hwy PkgConfig::re2 plain::sentencepiece)
