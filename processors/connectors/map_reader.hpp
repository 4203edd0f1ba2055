#pragma once

#include "partita/processors/builtins.hpp"
#include "partita/processors/connectors/job_map.hpp"

namespace partita::detail {

/// Reads one entry of a slice.
template <class K, class V>
std::pair<K, V> read_entry(iarchive& in) {
  auto key = in.read<K>();
  if (const auto failure = in.read<std::optional<error>>())
    throw error{*failure};
  return {std::move(key), in.read<std::optional<V>>().value()}; // NOLINT(*-optional-access)
}

/// Scans the processor's partitions slice by slice. All copies of a partition have one order, so a
/// scan goes on where it was, wherever the partition has moved.
template <class K, class V>
class map_reader {
public:
  explicit map_reader(map_name map) : name_(std::move(map)) {}

  void init(const processor_context& context) {
    map_ = std::make_unique<job_map<K, V>>(context, name_);
    for (const auto partition : context.partitions())
      unread_.emplace_back(partition, 0);
  }

  bool complete(outbox<std::pair<K, V>>& out) {
    while (!asked_.empty() && !out.full()) {
      const auto& [partition, answer] = asked_.back();
      iarchive in{std::string_view{answer->bytes}.substr(offset_)};
      while (!in.at_end() && !out.full())
        out.push(read_entry<K, V>(in));
      offset_ = answer->bytes.size() - in.rest().size();
      if (!in.at_end())
        break;
      if (answer->next != end_of_work)
        unread_.emplace_back(partition, answer->next);
      asked_.pop_back();
      offset_ = 0;
    }
    if (asked_.empty())
      ask();
    return asked_.empty();
  }

private:
  void ask() {
    constexpr std::size_t most_slices = 8;
    for (; !unread_.empty() && asked_.size() < most_slices; unread_.pop_back()) {
      const auto [partition, from] = unread_.back();
      asked_.emplace_back(partition, map_->scan(partition, wire::shape::scan, from));
    }
  }

  map_name name_;
  std::unique_ptr<job_map<K, V>> map_;
  std::vector<std::pair<partition_id, cursor>> unread_;
  /// All have been answered when `complete` is called.
  std::vector<std::pair<partition_id, std::shared_ptr<slice>>> asked_;
  std::size_t offset_ = 0;
};

} // namespace partita::detail
