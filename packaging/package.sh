#!/bin/bash
# Builds the Debian package in build/, unpacks it elsewhere, and checks that what it holds works from there.
set -euo pipefail
cd "$(dirname "$0")/.."

packaging/install_dependencies.sh package
packaging/build.sh tensorstep
rm -f build/tensorstep_*.deb
cpack --config build/CPackConfig.cmake
packaging/check_package.sh build/tensorstep_*.deb
