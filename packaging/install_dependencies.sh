#!/bin/bash
# Installs the packages of the named sections of dependencies.txt that are missing. Without apt it does nothing.
set -euo pipefail

if ! command -v apt-get >/dev/null; then
    exit 0
fi

missing=()
while read -r package; do
    if [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) != *'ok installed'* ]]; then
        missing+=("$package")
    fi
done < <("$(dirname "$0")/packages.sh" "$@")
if [ ${#missing[@]} -eq 0 ]; then
    exit 0
fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
if [ "$(id -u)" -ne 0 ]; then
    as_root=(sudo "${as_root[@]}")
fi
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq >&2
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
