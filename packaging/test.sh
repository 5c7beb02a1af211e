#!/bin/bash
# Installs what is missing, builds everything, and runs the tests. Where the conformance suite lies beside the
# checkout, it runs that too.
set -euo pipefail
cd "$(dirname "$0")/.."

conformance=../shared/tools/conformance

# Prints the path of the TensorFlow library, installing it if micromamba is there; prints nothing without one.
find_tensorflow() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tensorstep/libtensorflow
    local library=${TENSORSTEP_LIBTENSORFLOW:-$prefix/lib/libtensorflow.so}
    if [ ! -e "$library" ] && command -v micromamba >/dev/null; then
        micromamba create -y -q -p "$prefix" -c conda-forge 'libtensorflow=2.19.1=cpu*' >&2 || true
    fi
    if [ -e "$library" ]; then
        echo "$library"
    fi
}

packaging/install_dependencies.sh build test
packaging/build.sh
tensorflow=$(find_tensorflow)
TENSORSTEP_LIBTENSORFLOW=$tensorflow ctest --preset release --parallel "$(nproc)"

if [ ! -e "$conformance" ]; then
    echo "Skipped the conformance suite: $conformance is absent."
    exit 0
fi
for kernels in fast reference; do
    echo "Conformance with the $kernels kernels, without TensorFlow:"
    TENSORSTEP_LIBTENSORFLOW='' /usr/bin/python3 "$conformance" build/tensorstep --kernels "$kernels" \
        models/ runtime/ ops/ flex/
done
/usr/bin/python3 ../shared/tools/targets build/tensorstep
/usr/bin/python3 ../shared/tools/verdicts build/tensorstep
if [ -n "$tensorflow" ]; then
    TENSORSTEP_LIBTENSORFLOW=$tensorflow /usr/bin/python3 "$conformance" build/tensorstep tensorflow/
else
    echo "Skipped the conformance group tensorflow/: there is no libtensorflow, and no micromamba that installs it."
fi
