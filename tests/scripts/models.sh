#!/usr/bin/env bash
# models.sh MODEL...: spin finds no violation in a model, and finds one without each of its rules.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# check MODEL ERRORS [RULE]
check() (
  cd "$work"
  spin ${3:+"-D$3"} -a "$1"
  gcc -O1 -w -DSAFETY -DNOREDUCE pan.c -o pan
  ./pan -m100000 -w24 >report
  if ! grep -q "errors: $2\$" report || grep -q 'too small\|out of memory' report ||
    { (($2)) && ! grep -q 'assertion violated' report; }; then
    cat report
    exit 1
  fi
  printf '%-14s %-24s violations: %s, states: %s\n' "${1##*/}" "${3-}" "$2" \
    "$(awk '/states, stored/ { print $1 }' report)"
)

for model in "$@"; do
  check "$model" 0
  while read -r rule; do
    check "$model" 1 "$rule"
  done < <(sed -n 's/^#ifdef \(WITHOUT_.*\)/\1/p' "$model")
done
