#!/bin/bash
# Prints the packages of the named sections of dependencies.txt, one on each line.
set -euo pipefail

for section in "$@"; do
    awk -v wanted="[$section]" '/^\[/ { inside = ($0 == wanted); next } inside && NF { print $1 }' \
        "$(dirname "$0")/dependencies.txt"
done
