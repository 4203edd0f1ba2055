#!/usr/bin/env bash
# Checks that each folder includes only those before it, and that the protocols stay plain.
set -euo pipefail
cd "$1"

status=0
forbid() {
  local why=$1 pattern=$2
  shift 2
  if grep -rnE --include='*.[ch]pp' "$pattern" "$@"; then
    echo "^ $why"
    status=1
  fi
}

layers=(messages processors cluster actors apps tests)
for ((i = 0; i + 1 < ${#layers[@]}; ++i)); do
  later=$(IFS='|' && echo "${layers[*]:i+1}")
  forbid "${layers[i]} may include only the folders before it" \
    "#include .*[\"</]($later)/" "${layers[i]}"
done
forbid 'only actors and what follows it know CAF' '#include <caf/|caf::' messages processors cluster
forbid 'a protocol has no socket, thread, lock, clock or randomness of its own' \
  '#include <(thread|random|sys/|boost/asio)|_clock::now|mutex' cluster
exit $status
