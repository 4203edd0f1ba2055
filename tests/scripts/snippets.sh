#!/usr/bin/env bash
# Checks that each C++ block in the docs stands in an example, apart from white space.
set -euo pipefail
cd "$1"

examples=$(cat {apps,tests}/examples/*.?pp | tr -d '[:space:]')
fence='```'
checked=0
for page in README.md docs/*.md; do
  while IFS= read -r -d '' block; do
    if [[ $examples != *"$(tr -d '[:space:]' <<<"$block")"* ]]; then
      printf '%s quotes code that is in no example:\n%s\n' "$page" "$block"
      exit 1
    fi
    checked=$((checked + 1))
  done < <(sed -n "/^${fence}cpp/,/^$fence/p" "$page" | sed "/^${fence}cpp/d; s/^$fence/\x00/")
done
((checked > 0))
