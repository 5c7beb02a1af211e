#!/bin/bash
# Installs what is missing, builds, and starts TensorStep with the given arguments.
set -euo pipefail
root=$(dirname "$0")/..

"$root/packaging/build.sh" tensorstep mish >&2
exec "$root/build/tensorstep" "$@"
