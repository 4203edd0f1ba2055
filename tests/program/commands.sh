#!/usr/bin/env bash
# The commands, on a cluster with a secret that loses members and then its majority.
# shellcheck source=tests/program/support.sh
source "$(dirname "$0")/support.sh"

openssl rand -hex 32 >secret
cat >grid.toml <<END
seeds = ["$host:5701", "$host:5702", "$host:5703"]
cluster_name = "shop"
partitions = 31
secret_file = "secret"
END
says 2 --lisen partita node --lisen 1
says 2 PARTITA_SECRET partita node --secret "$(<secret)"
mv out refusal.log
says 2 stauts partita stauts
holds '.error.code == "invalid_argument"' status --bad
says 2 nope.so partita dev --libraries nope.so --port "$((20000 + $$ % 8000))"
exits 3 partita status --seeds "$host:5701" --timeout 200ms

member() { start "$1" nohup partita node -c grid.toml --listen "$host:570$1" --name "m$1"; }
member 1
says 3 "$host:5702" partita status -c grid.toml
member 2
member 3
exits 0 partita wait-safe -c grid.toml --members 3 --timeout 1min
says 3 secret partita status --seeds "$host:5701"
# It takes the cluster's name and partitions from the member.
kill -HUP "${pids[2]}"
PARTITA_SECRET="$(<secret) " exits 0 partita --seeds "$host:5702" put texts 'a key' $'a\e[31m"value'

export PARTITA_CONFIG=grid.toml
[[ $(partita get texts 'a key') == $'a\e[31m"value' ]]
exits 1 partita get texts absent
exits 1 partita get absent key
[[ $(partita increment counters hits) == 1 && $(partita increment counters hits -5) == -4 ]]
exits 2 partita put counters hits ten
exits 0 partita put counters hits 9223372036854775807
says 4 '64 bits' partita increment counters hits
holds '.error.code == "map_conflict"' increment texts 'a key'
exits 0 partita put $'odd\nname' key 1 --integer
holds 'map(.name) == ["counters", "odd\nname", "texts"] and all(.entries == 1)' maps
says 0 '"odd\nname"' partita maps
holds '.safe and .survives_a_loss and .members == 3 and .cluster == "shop"' status
holds '(map(.primaries) | add) == 31 and (map(select(.leader)) | length) == 1' members
holds 'length == 31 and all(.state == "whole" and (.holders | length) == 2)' partitions
holds 'length == 3 and all(.agree and .compared == 1)' verify
says 2 "grid's own" partita put partita.jobs key value
holds '. == []' jobs
exits 1 partita recover-majority --yes

crash 2
crash 3
eventually holds '.leader == null and (.hindrance | contains("voters"))' status
exits 1 partita wait-safe --timeout 200ms
exits 3 partita get counters hits --timeout 1s
says 2 --yes partita recover-majority
exits 0 partita recover-majority --yes
holds '.members == 1 and .lost_partitions > 0' status
exits 1 partita verify
exits 2 partita reset-lost-partitions
holds '.reset > 0' reset-lost-partitions --yes
exits 0 partita wait-safe --timeout 1min
holds '.safe and (.survives_a_loss | not)' status
stop TERM 1
exits 1 grep -f secret ./*.log

unset PARTITA_CONFIG
port=$((20000 + $$ % 8000))
start dev partita dev --port "$port"
eventually grep -q 'The cluster is up' dev.log
holds '.members == 3' status --seeds "$port"
stop TERM dev
exits 3 partita status --seeds "$port" --timeout 200ms
