#!/usr/bin/env bash
# Jobs, top and Prometheus, on nodes that are embedded in a user's program.
# shellcheck source=tests/program/support.sh
source "$(dirname "$0")/support.sh"

printf 'seeds = ["%s:5701", "%s:5702"]\nfailure_timeout = "1min"\n' "$host" "$host" >grid.toml
{ cat grid.toml && echo 'role = "client"'; } >client.toml
export PARTITA_CONFIG=grid.toml
member() {
  PARTITA_LISTEN=$host:570$1 PARTITA_METRICS=$host:970$1 start "$1" test-teller grid.toml serve
}
get() { curl --noproxy '*' -sSf --max-time 10 "http://$host:$1" >out 2>&1; }
# above NUMBER SERIES: on the first member
above() { get 9701/metrics && awk -v n="$1" -v s="$2" 'index($0, s) == 1 && $NF > n {ok = 1} END {exit !ok}' out; }

member 1
eventually get 9701/live
exits 22 curl --noproxy '*' -sf "http://$host:9701/ready"
member 2
eventually get 9701/ready
eventually get 9702/ready
test-teller client.toml trouble
exits 0 partita put $'quote" and \xff' key value
exits 0 partita put 'back\slash' key value

holds 'map(select(.agree | not) | .map) == ["diverged"]' verify
says 4 'accounts::account' partita get accounts 1
holds '.[0].name == "ticker" and .[0].status == "running"' jobs list
holds '(.vertices | length) > (.edges | length) and (.edges | length) > 0' jobs graph ticker
says 0 'v0 -> v1' partita jobs graph ticker
holds '.status == "suspended"' jobs suspend ticker
holds '.status == "running" and .restarts == 0' jobs resume "$(jq -r .id out)"

PARTITA_METRICS=$host:9703 begin_load
holds '(.members | all(.calls_per_s > 0)) and (.hot_partitions | length) == 5 and .jobs[0].name == "ticker"' top --count 1
says 0 ticker partita top --count 2 --interval 100ms

for port in 9701 9702 9703; do
  get "$port/metrics"
  promtool check metrics <out
done
cat >prometheus.yml <<END
scrape_configs:
  - {job_name: partita, scrape_interval: 500ms, static_configs: [{targets: ["$host:9701", "$host:9702", "$host:9703"]}]}
END
start prometheus prometheus --config.file=prometheus.yml --storage.tsdb.path=series \
  "--web.listen-address=$host:9090"
query() { promtool query instant "http://$host:9090" "$1" >out 2>&1 && grep -q '=>' out; }
eventually query 'sum(up) == 3'
eventually query 'histogram_quantile(0.5, rate(partita_call_duration_seconds_bucket[5s])) < 1'
eventually query 'sum(rate(partita_calls_total[5s])) > 10'
eventually query 'sum(partita_repairs_total) == 1'
eventually query 'sum(partita_map_entries{map="accounts"}) == 600'
eventually query 'partita_map_entries{map="back\\slash"} == 1'
eventually query 'partita_jobs{status="running"} == 1'
eventually query 'partita_job_snapshots_total{name="ticker"} > 1'

kill -STOP "${pids[2]}"
eventually above 0 partita_backup_lag_updates
kill -CONT "${pids[2]}"
end_load
holds '.status == "cancelled"' jobs cancel ticker
exits 1 partita jobs resume ticker
exits 1 partita jobs cancel none
is_level() { get 9701/metrics && grep -qx 'partita_backup_lag_updates 0' out; }
eventually is_level
