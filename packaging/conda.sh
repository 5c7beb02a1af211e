#!/bin/bash
# Builds in build-conda/ with conda-forge's current Clang, Qt and libraries, with warnings as errors, and runs the tests
# and, if it lies beside the checkout, the conformance suite. Needs micromamba. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."

environment=${XDG_CACHE_HOME:-$HOME/.cache}/tensorstep/conda
extras=$environment-extras
conformance=../shared/tools/conformance

if ! cmp -s packaging/environment.yml "$environment/environment.yml"; then
    micromamba create -y -q -p "$environment" -f packaging/environment.yml
    cp packaging/environment.yml "$environment"
fi

# Four libraries that the environment lacks are Debian's, in a prefix that hides the rest of the system.
packaging/install_dependencies.sh build test
mkdir -p "$extras"/{include,lib}
ln -sf /usr/include/{farmhash.h,kissfft,protozero,qcustomplot.h} "$extras/include"
ln -sf /usr/lib/"$(uname -m)"-linux-gnu/lib{farmhash,QCustomPlotQt6}.so* "$extras/lib"

in_environment=(micromamba run -p "$environment")
"${in_environment[@]}" cmake --preset conda -DCMAKE_PREFIX_PATH="$environment;$extras" >/dev/null
"${in_environment[@]}" cmake --build build-conda -- -k0
"${in_environment[@]}" ctest --test-dir build-conda --no-tests=error --output-on-failure "$@"
if [ -e "$conformance" ]; then
    /usr/bin/python3 "$conformance" build-conda/tensorstep --kernels fast
else
    echo "Skipped the conformance suite: $conformance is absent."
fi
