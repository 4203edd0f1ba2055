#!/usr/bin/env bash
# tour.sh DEMO: the tour is right, and leaves no process, however it ends.
set -euo pipefail
demo=$1

is_alive() { [[ $(cat "/proc/$1/stat" 2>/dev/null) == *") "[^Z]* ]]; }

expect_gone() {
  (($# == 2)) || { echo "expected two other members, and found: $*"; exit 1; }
  local pid deadline=$((SECONDS + 30))
  for pid in "$@"; do
    while is_alive "$pid"; do
      ((SECONDS < deadline)) || { echo "process $pid was left behind"; exit 1; }
      sleep 0.01
    done
  done
}

output=$("$demo")
[[ $(grep -c 'holds 30000$' <<<"$output") == 2 ]]
mapfile -t others < <(sed -nE 's/.*member [12] .* is process ([0-9]+),.*/\1/p' <<<"$output")
expect_gone "${others[@]}"

set -m # otherwise a background command ignores SIGINT
for signal in INT KILL; do
  "$demo" >/dev/null 2>&1 &
  first=$!
  others=()
  while ((${#others[@]} < 2)) && is_alive "$first"; do
    mapfile -t others < <(pgrep -P "$first")
  done
  kill "-$signal" "$first"
  if wait "$first"; then
    echo "SIG$signal did not end the demo"
    exit 1
  fi
  expect_gone "${others[@]}"
done
