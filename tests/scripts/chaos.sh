#!/usr/bin/env bash
# chaos.sh PROGRAM [OPTION...]: runs PROGRAM in a network of its own, where five namespaces hang on
# one bridge, and a second bridge takes those that are split off. A third leads each of them to
# etcd. It needs root.
set -euo pipefail
if [[ ${1-} != --inside ]]; then
  exec unshare --net --mount "$0" --inside "$@"
fi
shift
mount -t tmpfs none /run
ip link set lo up
for bridge in whole apart etcd; do
  ip link add "$bridge" type bridge
  ip link set "$bridge" up
done
ip address add 10.0.0.100/24 dev whole
ip address add 10.0.1.100/24 dev etcd
# cable MEMBER PORT BRIDGE SUBNET
cable() {
  ip link add "$2$1" type veth peer name "$3" netns "member$1"
  ip link set "$2$1" master "$3" up
  ip -n "member$1" address add "10.0.$4.$(($1 + 1))/24" dev "$3"
  ip -n "member$1" link set "$3" up
}
for i in 0 1 2 3 4; do
  ip netns add "member$i"
  cable $i port whole 0
  cable $i line etcd 1
done
exec "$@"
