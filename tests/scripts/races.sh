#!/usr/bin/env bash
# races.sh BUILD [CTEST OPTION...]: the tests pass, and no process reports a race. Reports go to
# files, as the tests kill some processes and hide the output of others.
set -euo pipefail
shopt -s nullglob
reports=$1/reports
rm -rf "$reports"
mkdir "$reports"
status=0
TSAN_OPTIONS="log_path=$reports/race second_deadlock_stack=1" \
  ctest --test-dir "$1" --output-on-failure --parallel "$(nproc)" "${@:2}" || status=$?
found=("$reports"/*)
((${#found[@]} == 0)) || { cat "${found[@]}" && exit 1; }
exit "$status"
