#!/usr/bin/env bash
# Runs clang-tidy on one built source file, unless it has passed before with the same inputs.
set -euo pipefail
source_file=$1
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ridgeline/tidy

# The inputs are the tool, its settings, the compile command, and every file that the build read.
entry=$(grep -F -B1 -A1 "\"file\": \"$PWD/$source_file\"" build/compile_commands.json) || {
  echo "$source_file is not part of the build" >&2
  exit 1
}
object=$(sed -n 's/.* -o \([^ ]*\) -c .*/\1/p' <<<"$entry")
# Even this query may compact ninja's log, and two at once would lose it.
inputs=$(flock build/build.ninja ninja -C build -t deps "$object" | sed -n 's/^    //p')
[[ -n $inputs ]] || {
  echo "$source_file has not been built" >&2
  exit 1
}
key=$(
  {
    clang-tidy-19 --version
    cat .clang-tidy
    echo "${entry//$PWD/}"
    cd build
    xargs -d '\n' cat <<<"$inputs"
  } | sha256sum | cut -d' ' -f1
)
[[ ! -e $cache/$key ]] || exit 0

if ! report=$(clang-tidy-19 -p build --quiet "$source_file" 2>&1); then
  echo "$report" >&2
  exit 1
fi
mkdir -p "$cache"
touch "$cache/$key"
