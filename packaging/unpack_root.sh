#!/bin/bash
# unpack_root.sh FOLDER ARCHITECTURE PACKAGE...
# Unpacks Debian packages, and all that they depend on, into a folder. It uses the system's sources with a state of its
# own, so nothing is installed or replaced on the system.
set -euo pipefail
root=$(realpath -m "$1") architecture=$2
shift 2
state=$root/.apt
if [ "$(cat "$state/unpacked" 2>/dev/null)" = "$*" ]; then
    exit 0
fi

mkdir -p "$state"/{lists,archives}/partial
touch "$state/status"
apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends "$@"
for package in "$state"/archives/*.deb; do
    if [ ! -e "$package.unpacked" ]; then
        dpkg-deb --extract "$package" "$root"
        touch "$package.unpacked"
    fi
done
# An absolute link would lead out of the folder.
find "$root" -type l -lname '/*' -print0 | while read -r -d '' link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
done
echo "$*" >"$state/unpacked"
