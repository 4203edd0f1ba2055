#!/usr/bin/env bash
# mutants.sh SOURCE: takes each safeguard out of a copy of the source, and the soak must then fail.
set -euo pipefail
source=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$source"/{CMake*,cmake,messages,processors,cluster,actors,apps,tests} "$work"
cd "$work"
cmake --preset release -DPARTITA_SOAK=ON -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF >/dev/null

# without WHAT FILE CODE REPLACEMENT [OPTION OF THE SOAK]
without() {
  local text
  text=$(<"$source/$2")
  [[ $text == *"$3"* ]] || { echo "$2 no longer has: $3" && exit 1; }
  printf '%s\n' "${text/"$3"/"$4"}" >"$2"
  cmake --build build/release --target partita-soak >/dev/null
  if build/release/tests/soak/partita-soak --seeds 20000 "${@:5}" >report; then
    echo "The soak passes without $1."
    exit 1
  fi
  echo "Without $1: $(grep -m 1 '^Seed .* fails' report)"
  cp "$source/$2" "$2"
}

without fencing cluster/replication/partition.cpp 'held->copy.chain.epoch != content.epoch' false
without 'retry records' cluster/replication/retry_records.cpp '? standing::repeated' '? standing::next'
without levelling cluster/replication/replica.cpp 'lacking.add(stores, map, place);' ';'
without 'barrier alignment' cluster/jobs/alignment.cpp 'blocked_.size() != open_' false --streams
without 'two-phase commits' cluster/store/staging.cpp 'chunk.snapshot <= wanted.snapshot' true --streams
