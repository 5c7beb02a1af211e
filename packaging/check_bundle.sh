#!/bin/bash
# Unpacks the given archive, and uses it from a root that holds only the C and C++ runtimes, Expat and a font.
set -euo pipefail
archive=$(realpath "$1")
root=${XDG_CACHE_HOME:-$HOME/.cache}/tensorstep/bare
scratch=$(mktemp -d)
# shellcheck disable=SC2046 # one word for each process
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$scratch"' EXIT
trap 'echo "check_bundle.sh: failed: $BASH_COMMAND" >&2' ERR

"$(dirname "$0")/unpack_root.sh" "$root" "$(dpkg --print-architecture)" libc6 libstdc++6 libexpat1 \
    fontconfig-config fonts-dejavu-core
mkdir -p "$root"/{proc,dev,tmp}
test -z "$(find "$root" -iname '*qt*' -o -name 'libX11*' -o -name 'libicu*')"
mkdir "$scratch/any folder"
tar --extract --file "$archive" --strip-components 1 --directory "$scratch/any folder"
samples="any folder/share/tensorstep/samples"

# bare PLATFORM ARGUMENT...
bare() {
    bwrap --ro-bind "$root" / --proc /proc --dev /dev --bind "$scratch" /tmp --chdir /tmp --clearenv \
        --ro-bind /tmp/.X11-unix /tmp/.X11-unix --setenv DISPLAY ":$display" --setenv WAYLAND_DISPLAY wayland \
        --setenv HOME /tmp --setenv XDG_RUNTIME_DIR /tmp --setenv LANG C.UTF-8 --setenv QT_QPA_PLATFORM "$1" \
        "/tmp/any folder/bin/tensorstep" "${@:2}"
}

Xvfb -displayfd 3 -nolisten tcp -screen 0 1366x768x24 3>"$scratch/display" 2>/dev/null &
XDG_RUNTIME_DIR=$scratch weston --backend=headless-backend.so --socket=wayland --width=1366 --height=768 &>/dev/null &
for _ in {1..600}; do
    [ -s "$scratch/display" ] && [ -S "$scratch/wayland" ] && break
    sleep 0.1
done
display=$(cat "$scratch/display")

for format in png jpeg webp tiff; do
    /usr/bin/python3 -c 'import sys, PIL.Image; PIL.Image.open(sys.argv[1]).convert("RGB").save(sys.argv[2])' \
        "$scratch/$samples/ring.png" "$scratch/ring.$format"
    bare '' run "$samples/shapes_int8.tflite" --input "ring.$format" --top 1 | grep ' ring$' >/dev/null
done

g++ -std=c++20 -shared -fPIC -I "$scratch/any folder/include" -o "$scratch/rebuilt.so" \
    "$scratch/any folder/share/doc/tensorstep/examples/mish.cpp"
for plugin in "any folder/lib/tensorstep/libmish.so" rebuilt.so; do
    bare '' run "$samples/flex_and_custom.tflite" --plugin "$plugin" >/dev/null
done

for platform in xcb wayland offscreen; do
    bare $platform "$samples/shapes_int8.tflite" --input ring.webp --until end --screenshot $platform.png
    cp "$scratch/$platform.png" "${archive%.tar.gz}-$platform.png"
done
echo "$archive works; screenshots of its window lie beside it"
