# Clang names some of fmt's templates differently from GCC, which built Debian's library.
tensorstep_library(base OWN_HEADER PUBLIC $<IF:$<CXX_COMPILER_ID:Clang>,fmt::fmt-header-only,fmt::fmt> Threads::Threads
                   PRIVATE ICU::uc ICU::i18n)
