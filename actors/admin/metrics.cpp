#include "partita/actors/admin/metrics.hpp"

#include "partita/actors/admin/stocktaking.hpp"
#include "partita/actors/runtime/runtime.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <thread>

namespace partita::detail {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using labels = std::vector<ClientMetric::Label>;

/// The metrics of one scrape.
class sheet {
public:
  void gauge(std::string_view name, std::string_view help, auto value, labels tags = {}) {
    add(name, help, MetricType::Gauge, std::move(tags)).gauge.value = static_cast<double>(value);
  }

  void counter(std::string_view name, std::string_view help, std::uint64_t value,
               labels tags = {}) {
    add(name, help, MetricType::Counter, std::move(tags)).counter.value =
        static_cast<double>(value);
  }

  ClientMetric& add(std::string_view name, std::string_view help, MetricType type, labels tags) {
    const auto full = fmt::format("partita_{}", name);
    auto family = std::ranges::find(families_, full, &prometheus::MetricFamily::name);
    if (family == families_.end())
      family = families_.insert(family, {full, std::string{help}, type, {}});
    // Prometheus would refuse the whole page for one name that is not UTF-8.
    for (auto& tag : tags)
      if (tag.value.starts_with('"') ||
          boost::locale::conv::utf_to_utf<char>(tag.value) != tag.value)
        tag.value = in_quotes(tag.value);
    auto& made = family->metric.emplace_back();
    made.label = std::move(tags);
    return made;
  }

  std::string text() const { return prometheus::TextSerializer{}.Serialize(families_); }

private:
  std::vector<prometheus::MetricFamily> families_;
};

void add_own_calls(sheet& out, const call_meter& meter) {
  auto& times = out.add("call_duration_seconds", "This node's own calls to one key.",
                        MetricType::Histogram, {})
                    .histogram;
  for (std::size_t index = 0; index < meter.buckets.size(); ++index) {
    times.sample_count += meter.buckets[index];
    times.bucket.push_back({times.sample_count, index < call_meter::bounds.size()
                                                    ? call_meter::bounds[index]
                                                    : std::numeric_limits<double>::infinity()});
  }
  times.sample_sum = meter.seconds;
  for (auto code = errc::processor_failed; code <= errc::events_lost;
       code = static_cast<errc>(fmt::underlying(code) + 1))
    out.counter("call_errors_total", "This node's own calls that have failed.",
                meter.failures[fmt::underlying(code)], {{"code", std::string{to_string(code)}}});
}

void add_node(sheet& out, runtime& node) {
  const auto& settings = node.settings();
  out.gauge("info", "What this node is.", 1,
            {{"version", std::string{version}},
             {"cluster", settings.cluster_name},
             {"node", to_string(node.own_member())}});
  out.gauge("ready", "Whether /ready says so.", !node.unreadiness());
  std::uint64_t calls = 0;
  std::size_t queued = 0;
  std::size_t deepest = 0;
  for (partition_id id = 0; id < settings.partitions; ++id) {
    const auto& partition = node.partition_at(id);
    calls += partition.calls();
    queued += partition.queued();
    deepest = std::max(deepest, partition.queued());
  }
  out.counter("calls_total", "Calls that it has had as a primary.", calls);
  out.gauge("queued_calls", "Calls and updates in the mailboxes of its partitions.", queued);
  out.gauge("longest_queue_calls", "Those in the fullest mailbox.", deepest);
  const auto stats = node.stats();
  out.gauge("calls_in_flight", "This node's own unfinished calls.", stats.calls_in_flight);
  out.counter("repairs_total", "Updates that a backup could not reproduce.", stats.repairs);
  out.counter("lost_members_total", "Members and witnesses that it has seen voted out.",
              stats.lost_members);
  out.gauge("resident_memory_bytes", "The memory of the whole process.", resident_bytes());
  out.gauge("counted_memory_bytes", "What counts against limits.", stats.memory);
  out.gauge("memory_limit_bytes", "Its memory_limit, or zero.", settings.memory_limit);
  out.gauge("job_processors", "Processors of jobs that run on it.", stats.job_processors);
}

void add_cluster(sheet& out, const cluster_map& map, const health& state) {
  out.gauge("members", "Members of the cluster.", map.members().size());
  out.gauge("has_majority", "Whether it is in the cluster and hears from a leader.",
            state.has_majority);
  out.gauge("safe_to_stop", "Whether it could die with no loss.", state.is_safe_to_stop);
  out.gauge("lost_partitions", "Partitions with no copy.", state.lost_partitions);
  out.gauge("short_partitions", "Partitions with too few copies.", state.short_partitions);
  out.gauge("moving_partitions", "Partitions that are changing hands.", state.moving_partitions);
}

void add_stock(sheet& out, const cluster_map& map, const stock& held) {
  out.gauge("backup_lag_updates",
            "Updates that its backups had not confirmed 50 ms after they were asked.",
            held.backup_lag);
  if (!held.is_whole)
    return;
  for (const auto& [id, definition] : map.maps) {
    const auto found = held.entries.find(id);
    const auto counts = found != held.entries.end() ? found->second : stock::counts{};
    for (const auto& [copy, count] :
         {std::pair{"primary", counts.primary}, {"backup", counts.backup}})
      if (definition.name != ledger_name)
        out.gauge("map_entries", "Entries that it holds.", count,
                  {{"map", definition.name}, {"copy", copy}});
  }
}

void add_jobs(sheet& out, const std::vector<job_record>& records) {
  for (auto status = job_status::starting; status <= job_status::cancelled;
       status = static_cast<job_status>(fmt::underlying(status) + 1))
    out.gauge(
        "jobs", "The cluster's jobs. Only the oldest member tells.",
        std::ranges::count(records, status, [](const auto& each) { return each.report.status; }),
        {{"status", std::string{to_string(status)}}});
  for (const auto& record : records) {
    const auto& job = record.report;
    if (is_over(job.status))
      continue;
    const labels tags{{"id", to_string(job.id)}, {"name", job.name}};
    std::uint64_t late = 0;
    for (const auto& each : job.late)
      late += each.second;
    out.counter("job_restarts_total", "Restarts of an unfinished job.", job.restarts, tags);
    out.counter("job_snapshots_total", "Its complete snapshots.", job.snapshots, tags);
    out.counter("job_late_events_total", "Its events that came after their window.", late, tags);
  }
}

/// A scrape must not wait for a partition that is down.
std::optional<std::vector<job_record>>
unless_late(const future<std::vector<job_record>>& jobs) try {
  for (int waits = 0; waits < 20 && !jobs.ready(); ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  return jobs.ready() ? std::optional{jobs.get()} : std::nullopt;
} catch (const error&) {
  return std::nullopt;
}

std::string scrape(runtime& node) {
  sheet out;
  add_node(out, node);
  add_own_calls(out, node.meter());
  const auto map = node.map();
  if (!map)
    return out.text();
  add_cluster(out, *map, node.health());
  add_stock(out, *map, take_stock(node));
  if (map->coordinator() != node.own_member().id)
    return out.text();
  if (map->find_map(ledger_name) == nullptr)
    add_jobs(out, {});
  else if (const auto jobs = unless_late(ledger_map{node, false}.list()))
    add_jobs(out, *jobs);
  return out.text();
}

} // namespace

std::unique_ptr<http_server> serve_metrics(runtime& node) {
  using clock = std::chrono::steady_clock;
  // However often it is asked, it troubles the partitions only so often.
  constexpr std::chrono::milliseconds freshness{100};
  auto answer = [&node, freshness, page = std::string{},
                 until = clock::time_point{}](std::string_view path) mutable -> http_answer {
    if (path == "/live")
      return {200, "live\n"};
    if (path == "/ready") {
      const auto why = node.unreadiness();
      return why ? http_answer{503, *why + '\n'} : http_answer{200, "ready\n"};
    }
    if (path != "/metrics")
      return {404, "there are /metrics, /live and /ready\n"};
    if (clock::now() >= until) {
      page = scrape(node);
      until = clock::now() + freshness;
    }
    return {200, page};
  };
  return std::make_unique<http_server>(node.settings(), std::move(answer));
}

} // namespace partita::detail
