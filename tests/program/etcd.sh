#!/usr/bin/env bash
# Two members with a real etcd, which asks for certificates.
library=$4
# shellcheck source=tests/program/support.sh
source "$(dirname "$0")/support.sh"

certify etcd
run_etcd() {
  start etcd etcd --data-dir "$1" --listen-client-urls "https://$host:2379" \
    --advertise-client-urls "https://$host:2379" --listen-peer-urls "http://$host:2380" \
    --initial-advertise-peer-urls "http://$host:2380" --initial-cluster "default=http://$host:2380" \
    --cert-file etcd.pem --key-file etcd.key --trusted-ca-file etcd-ca.pem --client-cert-auth
}
cat >grid.toml <<END
etcd = ["https://$host:2378", "https://$host:2379"] # the first is down
etcd_certificate = "etcd.pem"
etcd_key = "etcd.key"
etcd_ca = "etcd-ca.pem"
END
{ cat grid.toml && echo 'role = "client"'; } >client.toml
export PARTITA_CONFIG=grid.toml
member() { start "$1" partita node --listen "$host:570$1" --libraries "$library"; }
wait_for() { exits 0 partita wait-safe --members "$1" --timeout 1min && holds ".members == $1" status; }

says 3 'etcd cannot be used' partita node --listen "$host:5701" --join-timeout 500ms
run_etcd data
member 1
member 2
wait_for 2
holds '.kept_by == "etcd"' status
says 3 etcd partita node -c /dev/null --listen "$host:5703" --seeds "$host:5701"
begin_load

# Whichever leads at first, each dies once as the leader.
for each in 1 2 1; do
  crash $each
  eventually wait_for 1
  member $each
  wait_for 2
done
kill -STOP "${pids[2]}"
eventually holds '.members == 1 and .safe' status --seeds "$host:5701"
kill -CONT "${pids[2]}"
wait_for 2

crash etcd
eventually holds '.hindrance // "" | contains("etcd")' status --seeds "$host:5701"
holds '.members | all(.calls_per_s > 0)' top --count 1 --seeds "$host:5701"
run_etcd data
wait_for 2

# An etcd that has lost its data.
crash etcd
run_etcd empty
eventually holds '.hindrance // "" | contains("lost its data")' status
eventually grep -q "has lost the cluster's map" 1.log
eventually exits 0 partita recover-majority --yes
wait_for 2

end_load
read -r balance _ < <(test-teller client.toml totals)
((acknowledged <= balance && balance <= acknowledged + unknown))

# After a crash of all, their partitions are lost. After a stop in good order, a new cluster begins.
crash 1
crash 2
member 1
eventually holds '.members == 1 and .lost_partitions == 271' status
stop TERM 1
exits 1 grep advertise 1.log
member 2
wait_for 1
holds '. == []' maps
