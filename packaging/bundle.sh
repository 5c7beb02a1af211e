#!/bin/bash
# Makes build/tensorstep-VERSION-linux-ARCHITECTURE.tar.gz, a folder that runs from anywhere, and checks it.
set -euo pipefail
cd "$(dirname "$0")/.."

# The system's own, which its drivers and the user's plugins may need in a newer version. Debian's Expat would
# alone raise the oldest usable glibc to 2.36.
system_libraries='/(ld-linux[^/]*|lib(c|m|mvec|dl|rt|pthread|resolv|stdc\+\+|gcc_s|expat)\.so[^/]*)$'
# None for OpenGL, which the window does not use.
qt_plugins=(platforms/libq{xcb,wayland-generic,offscreen,minimal}.so imageformats iconengines platforminputcontexts
    wayland-shell-integration/libxdg-shell.so wayland-decoration-client)

packaging/install_dependencies.sh bundle
packaging/build.sh tensorstep mish
name=tensorstep-$(build/tensorstep --version | awk '{ print $NF }')-linux-$(uname -m)
folder=$PWD/build/$name
rm -rf "$folder"
cmake --install build --prefix "$folder" --strip >/dev/null

mkdir "$folder/plugins"
(cd "$(qtpaths6 --plugin-dir)" && cp -r --parents "${qt_plugins[@]}" "$folder/plugins")
printf '[Paths]\nPrefix = ..\nPlugins = plugins\n' >"$folder/bin/qt.conf"

binaries() {
    find "$folder"/{bin/tensorstep,lib,libexec,plugins} -type f "$@"
}

mapfile -t libraries < <(binaries -exec ldd {} + | awk '$2 == "=>" { print $3 }' | grep -vE "$system_libraries" | sort -u)
cp "${libraries[@]}" "$folder/lib"
# A path in each file rather than LD_LIBRARY_PATH, which the user's runners would inherit.
binaries | while read -r binary; do
    patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to "$(dirname "$binary")" "$folder/lib")" "$binary"
done

licences=$folder/share/doc/tensorstep/licences
mkdir "$licences"
cp -r /usr/share/common-licenses "$licences"
{ printf '*/%s\n' "${libraries[@]#/lib/}" && (cd "$folder" && find plugins -type f -printf '*/qt6/%p\n'); } |
    xargs dpkg-query --search | cut -d: -f1 | sort -u | while read -r package; do
    cp "/usr/share/doc/$package/copyright" "$licences/$package"
    dpkg-query --show --showformat '${source:Package} ${source:Version}\n' "$package"
done | sort -u >"$licences/debian_sources.txt"

tar --create --gzip --owner 0 --group 0 --file "$folder.tar.gz" --directory build "$name"
packaging/check_bundle.sh "$folder.tar.gz"
