#!/bin/bash
# Cross-builds for Arm64 in build-arm64/, without the window, and tests that build under qemu-user.
#   arm64.sh                    the kernel and plugin tests, and the conformance suite if it lies beside the checkout
#   arm64.sh FOLDER TEST...     one test, as in: arm64.sh kernels tuned_test
# QEMU_CPU chooses the processor: neoverse-n1 has the dot-product instructions, cortex-a72 lacks them.
set -euo pipefail
cd "$(dirname "$0")/.."

sysroot=${XDG_CACHE_HOME:-$HOME/.cache}/tensorstep/arm64
build=$PWD/build-arm64
conformance=../shared/tools/conformance
export QEMU_CPU=${QEMU_CPU:-neoverse-n1} QEMU_LD_PREFIX=$sysroot QTEST_FUNCTION_TIMEOUT=7200000

packaging/install_dependencies.sh build test arm64
# Installing the compiler would remove gcc-multilib.
packaging/unpack_root.sh "$sysroot-compiler" "$(dpkg --print-architecture)" g++-aarch64-linux-gnu
mapfile -t libraries < <(packaging/packages.sh build | grep -e '-dev$')
packaging/unpack_root.sh "$sysroot" arm64 libstdc++-12-dev flatbuffers-compiler "${libraries[@]}"
cmake --preset arm64 -DCMAKE_SYSROOT="$sysroot" >/dev/null

# Builds the targets. Scripts then stand in for the programs that others start, so the system need not know Arm64.
build() {
    cmake --build "$build" --target "$@"
    for program in "$build"/{tensorstep,libexec/tensorstep/tensorstep-host}; do
        if [ -e "$program" ] && [ "$(head -c 2 "$program")" != '#!' ]; then
            mv "$program" "$program.arm64"
            # shellcheck disable=SC2016 # for the script to expand
            printf '#!/bin/sh\nexec qemu-aarch64 "$0.arm64" "$@"\n' >"$program"
            chmod +x "$program"
        fi
    done
}

if [ $# -gt 0 ]; then
    build "$1_tests"
    exec qemu-aarch64 "$build/tests/$1_tests" "${@:2}"
fi

build kernels_tests core_tests tensorstep
ctest --test-dir "$build" --tests-regex '^kernels_|^core_plugin_' --no-tests=error --output-on-failure
if [ -e "$conformance" ]; then
    /usr/bin/python3 "$conformance" "$build/tensorstep" --kernels fast
else
    echo "Skipped the conformance suite: $conformance is absent."
fi
