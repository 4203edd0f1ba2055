# shellcheck shell=bash
# For the scripts that test the program, whose arguments are PARTITA TELLER ACCOUNTS_1 ACCOUNTS_2.
set -euo pipefail
PATH=$(dirname "$1"):$(dirname "$2"):$PATH
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$(mktemp -d)
cd "$work"
# A loopback address of this script's own, so that its ports are free.
host=127.$((1 + $$ / 65536)).$(($$ / 256 % 256)).$(($$ % 256))
declare -A pids

clear_away() {
  local status=$?
  ((status == 0)) || tail -n 20 ./*.log
  kill -9 "${pids[@]}" 2>/dev/null || true
  wait 2>/dev/null
  rm -rf "$work"
}
trap clear_away EXIT
trap 'echo "$BASH_COMMAND failed, in lines $LINENO ${BASH_LINENO[*]}, after: $(<out)"' ERR
set -E

# start NAME COMMAND...
start() {
  "${@:2}" >>"$1.log" 2>&1 &
  pids[$1]=$!
}

# stop SIGNAL NAME: gives its exit status
stop() {
  local pid=${pids[$2]}
  kill "-$1" "$pid"
  unset "pids[$2]"
  wait "$pid" 2>/dev/null
}

crash() { stop KILL "$1" || true; }

# exits STATUS COMMAND...: its output is left in `out`
exits() {
  local status=0
  "${@:2}" >out 2>&1 || status=$?
  [[ $status == "$1" ]] || { echo "${*:2} gave $status: $(<out)" && return 1; }
}

# says STATUS TEXT COMMAND...
says() {
  exits "$1" "${@:3}"
  grep -qF -- "$2" out || { echo "${*:3} did not say '$2': $(<out)" && return 1; }
}

# holds FILTER COMMAND...: of the JSON that a command of the program prints
holds() {
  partita "${@:2}" --json >out 2>/dev/null || true
  jq -e "$1" out >/dev/null 2>&1
}

eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "never: $* (last: $(<out))" && return 1; }
    sleep 0.1
  done
}

# Deposits go on from here to `end_load`, which sets `acknowledged`, `refused` and `unknown`.
begin_load() {
  mkfifo orders
  test-teller client.toml deposit >deposits 2>load.log <orders &
  pids[load]=$!
  # Only this process holds the other end, as what is started later would inherit a descriptor.
  sleep 600 >orders &
  pids[orders]=$!
  eventually grep -qs started deposits
}

end_load() {
  crash orders
  wait "${pids[load]}"
  unset 'pids[load]'
  read -r acknowledged refused unknown < <(tail -n 1 deposits)
  echo "$acknowledged deposits were acknowledged, $refused refused and $unknown unknown"
}

certify() { "$here/../scripts/certify.sh" "$1" "$host" >/dev/null; }
