#!/bin/bash
# Stands in for adb, with this machine as the device.
set -euo pipefail

if [ "$1" = -s ]; then
    [ "$2" = stand-in ] || { echo "adb: device '$2' not found" >&2; exit 1; }
    shift 2
fi
case $1 in
push | pull) cp -r "$2" "$3" ;;
shell) sh -c "$2" ;;
*) exit 1 ;;
esac
