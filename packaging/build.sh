#!/bin/bash
# Builds the given targets, or everything, optimized, in build/.
set -euo pipefail
cd "$(dirname "$0")/.."

explain_needs() {
    echo "The build needs these, with their headers. The name of Debian's package is on the left."
    awk '/^\[/ { inside = ($0 == "[build]") } inside && NF > 1 { print "    " $0 }' packaging/dependencies.txt
    echo "docs/install.md describes how to get most of them from conda-forge, and an archive that needs none."
}

packaging/install_dependencies.sh build
# A compiler that the project has not met may warn of more.
werror=$(grep -qsx VERSION_CODENAME=bookworm /etc/os-release && echo ON || echo OFF)
if [ ! -f build/build.ninja ] && ! cmake --preset release -DTENSORSTEP_WERROR="$werror"; then
    explain_needs >&2
    exit 1
fi
cmake --build build --parallel "$(nproc)" --target "${@:-all}"
