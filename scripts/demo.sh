#!/usr/bin/env bash
# Serves the demo world on free ports, and asks it questions through the real client.
# Usage: demo.sh FOLDER_OF_PROGRAMS
set -euo pipefail
bin=$(realpath "$1")
work=$(mktemp -d)
cd "$work"

touch server.log
"$bin/ridgeline-server" --demo --listen 127.0.0.1:0 --metrics 127.0.0.1:0 2>server.log &
server=$!
trap 'kill "$server" 2>/dev/null || true; wait; rm -rf "$work"' EXIT

address=
while [[ -z $address ]]; do
  if ! kill -0 "$server" 2>/dev/null; then
    cat server.log >&2
    exit 1
  fi
  sleep 0.1
  address=$(sed -n 's/.*serving on \([^ ]*\).*/\1/p' server.log)
done

heading() { printf '\n== %s\n' "$1"; }
ask() {
  echo "\$ ridgeline $*" >&3
  "$bin/ridgeline" "$@" --server "$address"
}
exec 3>&1
# Lines up the columns of a CSV table.
table() {
  awk -F, '{ for (i = 1; i <= NF; i++) { cell[NR, i] = $i; if (length($i) > width[i]) width[i] = length($i) } }
    END { for (row = 1; row <= NR; row++) {
      for (i = 1; i <= NF; i++) printf "%-" (i < NF ? width[i] + 2 : 1) "s", cell[row, i]
      print ""
    } }'
}

heading "A generated world of mountains, foothills and a river valley"
ask info

heading "How high is the ground?"
cat >places.csv <<'EOF'
id,x,y
riverside,15000,11500
foothill,9000,4000
mountain,16500,27000
off the map,-900,5000
EOF
ask elevation places.csv | table

heading "Who can see whom? Heights are above the ground, and the earth is curved."
cat >lines.csv <<'EOF'
id,x1,y1,z1,x2,y2,z2
along the river,15000,11500,2,15600,11500,2
over the hills,15000,11500,2,9000,4000,2
the same by drone,15000,11500,1500,9000,4000,2
from a tunnel,15000,11500,-5,9000,4000,2
EOF
ask los lines.csv --detail | cut -d, -f1-6 | table

heading "Half a million lines at eye level, streamed from CSV"
awk 'BEGIN {
  srand(1); print "x1,y1,z1,x2,y2,z2"
  for (i = 0; i < 500000; i++) {
    x = 3000 + 24000 * rand(); y = 3000 + 24000 * rand()
    printf "%d,%d,2,%d,%d,2\n", x, y, x + 6000 * rand() - 3000, y + 6000 * rand() - 3000
  }
}' >many.csv
{ ask los many.csv --stats >/dev/null; } 2>&1

heading "2,500 observers against 2,500 targets"
points() {
  awk -v seed="$1" 'BEGIN {
    srand(seed); print "x,y,z"
    for (i = 0; i < 2500; i++) printf "%d,%d,2\n", 10000 + 10000 * rand(), 16000 + 10000 * rand()
  }'
}
points 2 >observers.csv
points 3 >targets.csv
{ ask matrix observers.csv targets.csv --stats >/dev/null; } 2>&1

printf '\nThe server now stops. To keep one running: %s/ridgeline-server --demo\n' "$1"
