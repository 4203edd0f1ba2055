#!/usr/bin/env bash
# mistakes.sh SOURCE COMPILER FLAG...
set -euo pipefail
source=$1
shift

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo '#include <partita/partita.hpp>' >"$work/all.hpp"
"$@" -std=c++23 "$work/all.hpp" -o "$work/all.hpp.gch" # so that it is read only once

checked=0
while read -r number expected; do
  errors=$(LC_ALL=C "$@" -std=c++23 -fsyntax-only -include "$work/all.hpp" "-DMISTAKE=$number" "$source" 2>&1 | grep '^[^ ].* error: ' || true) # what is indented explains it
  if [[ $(wc -l <<<"$errors") != 1 || $errors != *"partita: "*"$expected"* ]]; then
    printf 'mistake %s should give one error with "%s", and gave:\n%s\n' "$number" "$expected" "$errors"
    exit 1
  fi
  checked=$((checked + 1))
done < <(sed -nE 's|^#(el)?if MISTAKE == ([0-9]+) +// (.*)|\2 \3|p' "$source")
((checked > 0))
