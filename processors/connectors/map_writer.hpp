#pragma once

// A run's writes to a map are staged in the partitions of their keys. Once it is decided which run
// counts, the settlers have each partition apply that run's, and drop all others. In a stream,
// each writer has its own applied whenever a snapshot counts.

#include "partita/processors/connectors/job_map.hpp"
#include "partita/processors/streams/state.hpp"

namespace partita::detail {

inline wire::staging_tag tag_of(const job_context& sink, wire::snapshot_id snapshot) {
  return {hash_bytes(sink.vertex(), static_cast<std::uint64_t>(sink.job())), snapshot};
}

/// For applying up to that snapshot. All else of the earlier runs is dropped.
inline wire::staging_tag settlement_of(const job_context& sink, wire::snapshot_id snapshot) {
  auto tag = tag_of(sink, snapshot);
  return tag.spent_before = {sink.run()}, tag;
}

/// `Write` makes a key and its entry processor from each item.
template <class T, class K, class V, class Write>
class map_writer {
public:
  static constexpr bool is_fused = true;
  using processor = std::invoke_result_t<Write&, T>::second_type;

  map_writer(map_name map, Write write) : name_(std::move(map)), write_(std::move(write)) {}

  void init(const processor_context& context) {
    context_ = &context;
    map_ = std::make_unique<job_map<K, V>>(context, name_);
    piles_ = std::vector<buffer>(map_->partitions());
  }

  void process(T&& item) {
    constexpr std::size_t most_bytes = 4 * limits::mib;
    const auto [key, change] = write_(std::move(item));
    bytes_ += checked_size("key", key, limits::key_bytes) +
              checked_size("value", change, limits::value_bytes);
    auto& pile = piles_[key_hash::of(key).partition(piles_.size())];
    if (pile.empty())
      oarchive{pile} << tag_of(*context_, {context_->run(), context_->snapshot()});
    oarchive{pile} << key << change;
    if (bytes_ >= most_bytes)
      complete();
    else if (pile.size() >= 64 * limits::kib) // it is applied in one turn of its partition
      stage(static_cast<partition_id>(&pile - piles_.data()));
  }

  void complete() {
    for (partition_id partition = 0; partition < piles_.size(); ++partition)
      if (!piles_[partition].empty())
        stage(partition);
    bytes_ = 0;
  }

  void snapshot(state_writer& /*none*/) { complete(); }

  void commit(std::uint64_t snapshot) {
    const auto body = to_bytes(settlement_of(*context_, {context_->run(), snapshot}));
    for (; !staged_.empty() && staged_.begin()->first <= snapshot; staged_.erase(staged_.begin())) {
      for (const auto& [partition, bytes] : staged_.begin()->second) {
        map_->template ask<processor>(partition, wire::shape::settle, 0, body);
        context_->release(bytes);
      }
    }
  }

private:
  void stage(partition_id partition) {
    auto& pile = piles_[partition];
    context_->hold(pile.size());
    staged_[context_->snapshot()][partition] += pile.size();
    map_->template ask<processor>(partition, wire::shape::stage, 0, pile.view());
    pile.reset(32 * limits::kib);
  }

  map_name name_;
  Write write_;
  const processor_context* context_ = nullptr;
  std::unique_ptr<job_map<K, V>> map_;
  std::vector<buffer> piles_;
  std::size_t bytes_ = 0;
  /// For each snapshot, the bytes in each partition.
  std::map<std::uint64_t, std::map<partition_id, std::size_t>> staged_;
};

template <class K, class V, class P>
class map_settler {
public:
  explicit map_settler(map_name map) : name_(std::move(map)) {}

  void init(const processor_context& context) { context_ = &context; }

  void complete() const {
    const job_map<K, V> map{*context_, name_};
    const wire::snapshot_id committed{context_->committed_run().value_or(0),
                                      context_->committed_snapshot()};
    const bool has_failed = context_->has_failed();
    auto tag = settlement_of(*context_, committed);
    tag.is_lenient = has_failed ? 1 : 0;
    const auto on_end = [has_failed](const std::optional<error>& failure, const slice& /*none*/) {
      return has_failed && failure && failure->code() != errc::member_lost ? std::nullopt : failure;
    };
    const auto settle = [&, body = to_bytes(tag)](partition_id partition) {
      map.template call<P>(partition, wire::shape::settle, 0, body, on_end);
    };
    // A run that was cut short may have writes under way. Each member's calls follow its own.
    if (committed == wire::snapshot_id{1, wire::snapshot_id::all})
      std::ranges::for_each(context_->partitions(), settle);
    else
      for (partition_id partition = 0; partition < map.partitions(); ++partition)
        settle(partition);
  }

private:
  map_name name_;
  const processor_context* context_ = nullptr;
};

} // namespace partita::detail
