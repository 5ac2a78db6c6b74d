#!/usr/bin/env bash
# Lists the Debian packages that built programs need in order to run.
# Usage: runtime_packages.sh PROGRAM...
set -euo pipefail

# dpkg knows a library by one of its two paths, /lib or /usr/lib.
ldd "$@" | awk '$2 == "=>" { print $3 }' | xargs realpath | sed -E 's,^(/usr)?,*,' | sort -u |
  xargs dpkg-query --search | cut -d: -f1 | sort -u
# These are opened while running: EGL's loader, and the geoid.
printf '%s\n' libegl1 libopengl0 proj-data
