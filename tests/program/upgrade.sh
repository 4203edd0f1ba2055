#!/usr/bin/env bash
# A rolling restart under load, onto a library with a new processor and a newer class version.
old=$3 new=$4
# shellcheck source=tests/program/support.sh
source "$(dirname "$0")/support.sh"

certify grid
cat >grid.toml <<END
seeds = ["$host:5701", "$host:5702", "$host:5703"]
tls_certificate = "grid.pem"
tls_key = "grid.key"
tls_ca = "grid-ca.pem"
failure_timeout = "20s"
END
{ cat grid.toml && echo 'role = "client"'; } >client.toml
export PARTITA_CONFIG=grid.toml
member() { start "$1" partita node --listen "$host:570$1" --libraries types.so; }
upgrade() {
  cp "$new" types.so # over the file that the others have loaded
  member "$1"
  exits 0 partita wait-safe --members 3 --timeout 1min
  taken=$(test-teller client.toml note)
  notes=$((notes + taken))
}

cp "$old" types.so
for each in 1 2 3; do member $each; done
exits 0 partita wait-safe --members 3 --timeout 1min
begin_load
notes=0
stop TERM 1
upgrade 1
((taken > 0 && taken < 300))

# Only old members are left, with values that they cannot read. They refuse, and keep them.
stop TERM 1
says 1 'cannot read' test-teller client.toml totals
holds '.[0].entries == null' maps
upgrade 1
for each in 2 3; do
  stop TERM $each
  upgrade $each
done
((taken == 300))

end_load
((unknown == 0))
[[ $(test-teller client.toml totals) == "$acknowledged $notes" ]]
holds '.[0].agree and .[0].compared == 300' verify
exits 1 grep 'voted out' ./*.log

says 3 accounts::account partita node --listen "$host:5704"
