#!/usr/bin/env bash
# Copies ridgeline-gpu-check into a folder with every library that it needs but the GL driver.
# Usage: gpu_check_kit.sh PROGRAM FOLDER
set -euo pipefail
program=$1
kit=$2

rm -rf "$kit"
mkdir -p "$kit/lib"
cp "$program" "$kit/"

# The EGL and OpenGL loaders are opened by name at run time, and containers often lack them.
folder=$(dirname "$(ldd "$program" | awk '/libepoxy/ { print $3 }')")
loaders=("$folder/libEGL.so.1" "$folder/libOpenGL.so.0")
cp -L "${loaders[@]}" "$kit/lib/"
# The C and C++ runtimes stay behind: the other machine's driver may need newer ones.
ldd "$program" "${loaders[@]}" |
  awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $3 }' |
  sort -u | xargs cp -L -t "$kit/lib"

echo "Copy $kit ($(du -sh "$kit" | cut -f1)) to the other machine, and run ridgeline-gpu-check in it."
