#!/bin/bash
# Builds the given targets, or everything, optimized, in build/.
set -euo pipefail
cd "$(dirname "$0")/.."

packaging/install_dependencies.sh build
if [ ! -f build/build.ninja ]; then
    cmake --preset release
fi
cmake --build build --parallel "$(nproc)" --target "${@:-all}"
