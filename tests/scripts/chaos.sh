#!/usr/bin/env bash
# chaos.sh PROGRAM [OPTION...]: runs PROGRAM in a network of its own, where five namespaces hang on
# one bridge, and a second bridge takes those that are split off. It needs root.
set -euo pipefail
if [[ ${1-} != --inside ]]; then
  exec unshare --net --mount "$0" --inside "$@"
fi
shift
mount -t tmpfs none /run
ip link set lo up
for bridge in whole apart; do
  ip link add "$bridge" type bridge
  ip link set "$bridge" up
done
ip address add 10.0.0.100/24 dev whole
for i in 0 1 2 3 4; do
  ip netns add "member$i"
  ip link add "port$i" type veth peer name eth0 netns "member$i"
  ip link set "port$i" master whole up
  ip -n "member$i" address add "10.0.0.$((i + 1))/24" dev eth0
  ip -n "member$i" link set eth0 up
done
exec "$@"
