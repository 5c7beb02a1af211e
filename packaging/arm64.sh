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
export QEMU_CPU=${QEMU_CPU:-neoverse-n1} QEMU_LD_PREFIX=$sysroot

packaging/install_dependencies.sh build test arm64
# Installing the compiler would remove gcc-multilib.
packaging/unpack_root.sh "$sysroot-compiler" "$(dpkg --print-architecture)" g++-aarch64-linux-gnu
mapfile -t libraries < <(packaging/packages.sh build | grep -e '-dev$')
packaging/unpack_root.sh "$sysroot" arm64 libstdc++-12-dev flatbuffers-compiler "${libraries[@]}"
cmake --preset arm64 -DCMAKE_SYSROOT="$sysroot" >/dev/null

# run_test FOLDER TEST...
run_test() {
    cmake --build "$build" --target "$1_tests"
    qemu-aarch64 "$build/tests/$1_tests" "${@:2}"
}

if [ $# -gt 0 ]; then
    run_test "$@"
    exit
fi

cmake --build "$build" --target kernels_tests tensorstep
ctest --test-dir "$build" --tests-regex '^kernels_' --no-tests=error --output-on-failure
if [ -e "$conformance" ]; then
    printf '#!/bin/sh\nexec qemu-aarch64 "%s" "$@"\n' "$build/tensorstep" >"$build/emulated"
    chmod +x "$build/emulated"
    /usr/bin/python3 "$conformance" "$build/emulated" --kernels fast
else
    echo "Skipped the conformance suite: $conformance is absent."
fi
