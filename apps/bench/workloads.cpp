#include "workloads.hpp"

#include <fmt/format.h>

#include <csignal>

namespace partita::apps {
namespace {

using enum rivals;

constexpr std::size_t usual = 100'000;
constexpr std::size_t million = 1'000'000;
constexpr const char* one_thread = "way=threads callers=1 ";
constexpr const char* two_threads = "way=threads callers=2 ";

class catalogue {
public:
  void add(workload row) { rows.push_back(std::move(row)); }

  void add_calls(const std::string& name, std::size_t members, std::size_t entries,
                 const std::string& traffic, rivals peers, const char* unit = "calls/s") {
    add({name, members, entries, "calls", unit, peers, traffic});
  }

  std::vector<workload> rows;
};

void add_map_rows(catalogue& all, const std::string& place, std::size_t members) {
  const auto add = [&](const char* name, const auto&... rest) {
    all.add_calls(place + '-' + name, members, rest...);
  };
  const auto alone = [](const char* operation) {
    return fmt::format("{}operation={}", one_thread, operation);
  };
  if (members == 1)
    add("hot", 1U, two_threads, both);
  add("sync", usual, two_threads, both);
  add("async", usual, "", both);
  if (members != 1)
    add("get", usual, std::string{two_threads} + "operation=get", both);
  add("scan", million, alone("execute-on-entries"), both, "ms");
  add("expiry", usual, "operation=renew", hazelcast);
  add("listener", usual, "beside=listener map=journal", hazelcast);
  add("large-edit", 1000U, "operation=edit-in-place bytes=100000", hazelcast);
  add("range", million, alone("range"), hazelcast, "ms");
  add("aggregate", million, alone("aggregate"), hazelcast, "ms");
  add("put-all", usual, alone("put-all"), hazelcast, "entries/s");
  add("get-all", usual, alone("get-all"), hazelcast, "entries/s");
}

void add_job_rows(catalogue& all) {
  using job = std::pair<std::string, std::size_t>;
  for (const auto& [name, size] : {job{"wordcount", 77 * million}, job{"hash-join", million},
                                   job{"group-by", 5 * million}, job{"empty-job", 1}}) {
    all.add({name, 1, size, name, "ms", hazelcast});
    all.add({"cluster-" + name, 3, size, name, "ms", hazelcast});
  }
  all.add({"client-wordcount", 3, 77 * million, "wordcount", "ms", hazelcast, "from=client"});
  all.add({"fed", 1, million, "fed", "ms", none});
  all.add({"window", 3, million, "window", "events/s", hazelcast});
  all.add({"window-latency", 3, million / 2, "window-latency", "ms", hazelcast});
  all.add({"window-memory", 3, million, "window-memory", "MB", none});
}

/// Each operation through each way in.
void survey_operations(catalogue& all, const std::string& place, std::size_t members) {
  struct kind {
    int threads;
    int in_flight;
    const char* unit;
    /// How many of the ways below it has, beside a client's threads.
    std::size_t ways = 4;
  };
  const auto add = [&](const char* name, const std::string& traffic, const kind& calls) {
    const auto by = [&](const char* label, const char* way, int callers, rivals peers) {
      all.add_calls(fmt::format("survey/{}/{}/{}", place, name, label), members, usual,
                    fmt::format("packed=1 {} way={} callers={}", traffic, way, callers), peers,
                    calls.unit);
    };
    by("threads", "threads", calls.threads, both);
    if (calls.ways > 1)
      by("futures", "futures", calls.in_flight, both);
    if (calls.ways > 2) {
      by("coroutines", "coroutines", calls.in_flight, none);
      by("actor", "actor", calls.in_flight, none);
    }
    if (members != 1)
      by("client", "threads from=client", calls.threads, both);
  };
  const auto add_each = [&](std::initializer_list<const char*> operations, const kind& calls) {
    for (const auto* operation : operations)
      add(operation, fmt::format("operation={}", operation), calls);
  };
  const kind one_key{2, 256, "calls/s"};
  const kind whole_map{1, 4, "ms"};
  add_each({"execute",
            "renew",
            "offloaded",
            "compute",
            "get",
            "contains",
            "put",
            "put-with-life",
            "get-and-put",
            "put-if-absent",
            "put-if-absent-with-life",
            "get-and-put-if-absent",
            "replace",
            "get-and-replace",
            "compare-and-replace",
            "expire-after",
            "put-or-remove",
            "put-or-delete",
            "put-or-compare-and-remove",
            "put-or-evict"},
           one_key);
  add("neighbor", "operation=neighbor maps=2", one_key);
  add("heard", "beside=listener map=journal", one_key);
  add("put-through", "operation=put map=store", one_key);
  add("put-in-a-full-cache", "operation=insert map=cache", one_key);
  add_each({"holders-of", "copies-of", "watch-members"}, {2, 0, "calls/s", 1});
  add_each({"execute-on-keys", "execute-on-each", "get-all", "put-all", "put-or-remove-all"},
           {1, 4, "entries/s"});
  add_each({"execute-on-entries", "execute-in-pages", "filter", "range", "look-up", "count",
            "aggregate", "pages", "size", "put-or-clear", "put-or-evict-all"},
           whole_map);
  add("journal", "operation=journal map=journal", whole_map);
  add_each({"open-and-destroy"}, {1, 4, "ms", 2});
  const kind blocking{1, 0, "ms", 1};
  add_each({"size-of", "verify-copies", "look-around", "come-and-go"}, blocking);
  add("listen-and-stop", "operation=listen-and-stop map=journal", blocking);
  const kind one_job{1, 1, "ms"};
  add_each({"submit"}, one_job);
  for (const auto* operation : {"submit-and-cancel", "suspend-and-resume", "report", "find-job"})
    add(operation, fmt::format("operation={} map=journal", operation), one_job);
  add_each({"collect", "jobs"}, blocking);
}

/// Inputs that differ from the usual one in one way.
void survey_inputs(catalogue& all, const std::string& place, std::size_t members) {
  const auto add = [&](const std::string& name, std::size_t entries, const std::string& traffic) {
    all.add_calls(fmt::format("survey/{}/{}", place, name), members, entries, traffic, both);
  };
  const auto add_values = [&](const char* name, std::size_t entries, const char* traffic) {
    for (const auto* operation : {"execute", "get", "put"})
      add(fmt::format("{}/{}", name, operation), entries,
          fmt::format("{} operation={} packed=1", traffic, operation));
  };
  add_values("integers", usual, "data=integers");
  add_values("composite-keys", usual, "data=composite");
  add_values("nested", usual / 10, "data=nested");
  add_values("1-KB", usual / 2, "bytes=1000");
  add_values("30-KB", usual / 50, "bytes=30000");
  add_values("1-MB", 100, "bytes=1000000 callers=16");
  add("skewed", usual, "skewed=1");
  for (const auto threads : {1, 8, 64})
    add(fmt::format("{}-threads", threads), usual, fmt::format("way=threads callers={}", threads));
  add("64-threads-on-one-key", 1, "way=threads callers=64");
  if (members != 1) {
    add("from-a-client", usual, "from=client");
    add("0-backups", usual, "backups=0");
    add("2-backups", usual, "backups=2");
  }
  add("beside-a-scan", million, std::string{two_threads} + "beside=scan");
  add("beside-a-job", usual, std::string{two_threads} + "beside=job");
  add("heard-by-an-actor", usual, "beside=actor-listener map=journal");
  add("1000-maps", usual, "maps=1000");
}

} // namespace

std::vector<workload> all_workloads() {
  catalogue all;
  all.add({"start", 1, 1, "start", "ms", none});
  all.add({"idle-cpu", 1, 1, "idle", "% of a core", none});
  all.add({"idle-memory", 1, 1, "resident", "MB", none});
  all.add({"memory", 1, million, "memory", "bytes/entry", both});
  all.add({"memory-after-churn", 1, million, "memory-after-churn", "bytes/entry", none});
  add_map_rows(all, "local", 1);
  add_map_rows(all, "cluster", 3);
  all.add_calls("overheads", 3, usual, "", none);
  all.add_calls("local-growing", 1, 1, std::string{one_thread} + "operation=insert", both);
  all.add_calls("local-10M", 1, 10 * million, "", both);
  all.add_calls("cluster-10M", 3, 10 * million, "", none);
  add_job_rows(all);
  all.add({"failover", 3, usual, "stall", "ms", hazelcast, "", SIGKILL});
  all.add({"freeze", 3, usual, "stall", "ms", hazelcast, "", SIGSTOP});
  all.add({"join", 3, million, "join", "ms", hazelcast});
  all.add({"join-under-load", 3, million, "join-under-load", "ms", hazelcast, two_threads});
  all.add({"leave", 3, million, "leave", "ms", hazelcast});
  all.add({"reset", 3, million, "reset", "ms", ignite, "backups=0", SIGKILL});
  all.add({"recover", 3, million, "recover", "ms", none, "backups=2", SIGKILL, 2});
  survey_operations(all, "local", 1);
  survey_inputs(all, "local", 1);
  survey_operations(all, "cluster", 3);
  survey_inputs(all, "cluster", 3);
  return std::move(all.rows);
}

} // namespace partita::apps
