#!/usr/bin/env bash
# Builds the Python package's wheel with Debian's tools, and leaves nothing in the checkout.
# Usage: build_wheel.sh FOLDER [FOLDER_TO_UNPACK_IT_IN]
set -euo pipefail
mkdir -p "$1"
output=$(realpath "$1")
unpacked=${2:+$(realpath -m "$2")}
python=${PYTHON:-/usr/bin/python3}
cd "$(dirname "${BASH_SOURCE[0]}")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

cp -r --parents CMakeLists.txt proto/ridgeline clients/python/{pyproject.toml,setup.py,src} "$copy"
rm -f "$output"/ridgeline-*.whl
"$python" -m pip wheel --quiet --no-deps --no-index --no-build-isolation \
  --wheel-dir "$output" "$copy/clients/python"
if [[ -n $unpacked ]]; then
  rm -rf "$unpacked"/ridgeline "$unpacked"/ridgeline-*.dist-info
  "$python" -m zipfile --extract "$output"/ridgeline-*.whl "$unpacked"
fi
