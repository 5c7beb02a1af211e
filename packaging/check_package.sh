#!/bin/bash
# Unpacks the given .deb into a scratch folder, and tries each part of it from there.
set -euo pipefail
package=$(realpath "$1")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
trap 'echo "check_package.sh: failed: $BASH_COMMAND" >&2' ERR
cd "$root"
dpkg-deb --extract "$package" .
export HOME=$root XDG_CONFIG_HOME=$root/config XDG_DATA_HOME=$root/data PATH=$root/usr/bin:$PATH
samples=usr/share/tensorstep/samples

# contains TEXT COMMAND...: the command succeeds, and prints the text.
contains() {
    local output
    output=$("${@:2}")
    grep -qF -e "$1" <<<"$output" || { echo "check_package.sh: no '$1' from: ${*:2}" >&2 && exit 1; }
}

completions() {
    local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY
    # shellcheck source=packaging/completion.bash
    source usr/share/bash-completion/completions/tensorstep
    _tensorstep tensorstep "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

contains libqt6widgets6 dpkg-deb --field "$package" Depends
contains '"finished"' tensorstep run $samples/shapes_int8.tflite --input $samples/ring.png --json
QT_QPA_PLATFORM=offscreen tensorstep $samples/shapes_int8.tflite --until end --screenshot window.png
contains PNG file window.png

g++ -std=c++20 -shared -fPIC -I usr/include usr/share/doc/tensorstep/examples/mish.cpp -o rebuilt.so
for plugin in "$(find usr/lib -name libmish.so)" ./rebuilt.so; do
    contains '"finished"' tensorstep run $samples/flex_and_custom.tflite --plugin "$plugin" --json
done
test -s usr/libexec/tensorstep/liblitert_shape.so
test -s usr/libexec/tensorstep/libmicro_shape.so

contains 'write\-plan' zcat usr/share/man/man1/tensorstep.1.gz
contains memory completions tensorstep me
contains --write-plan completions tensorstep memory --w
contains reference completions tensorstep run --kernels ''

desktop-file-validate usr/share/applications/tensorstep.desktop
XDG_DATA_DIRS=$root/usr/share update-mime-database usr/share/mime
contains 'application/x-tflite:*.tflite' cat usr/share/mime/globs2
test -s usr/share/icons/hicolor/scalable/apps/tensorstep.svg
echo "$package works"
