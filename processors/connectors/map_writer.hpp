#pragma once

// A run's writes to a map are staged in the partitions of their keys. Once it is decided which run
// counts, the settlers have each partition apply that run's, and drop all others. In a stream,
// each writer has its own applied whenever a snapshot counts.

#include "partita/processors/connectors/job_map.hpp"
#include "partita/processors/streams/state.hpp"

namespace partita::detail {

/// One processor's serialized writes, until they are staged and then until they are applied.
class staged_writes {
public:
  staged_writes();
  staged_writes(staged_writes&&) noexcept;
  ~staged_writes();

  void open(std::unique_ptr<any_job_map> map, const processor_type& processor);

  /// Where the next write to a key is to be appended. `end` follows.
  buffer& begin(key_hash key) {
    auto& pile = piles_[key.partition(piles_.size())];
    if (pile.empty())
      write_tag(pile);
    return pile;
  }
  void end(const buffer& pile, std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ >= 4 * limits::mib)
      complete();
    else if (pile.size() >= 64 * limits::kib) // it is applied in one turn of its partition
      stage(static_cast<partition_id>(&pile - piles_.data()));
  }

  /// Stages all that it has.
  void complete();
  void commit(std::uint64_t snapshot);

private:
  void write_tag(buffer& pile) const;
  void stage(partition_id partition);

  std::unique_ptr<any_job_map> map_;
  const processor_type* processor_ = nullptr;
  std::vector<buffer> piles_;
  std::size_t bytes_ = 0;
  /// For each snapshot, the bytes in each partition.
  std::map<std::uint64_t, std::map<partition_id, std::size_t>> staged_;
};

/// `Write` makes a key and its entry processor from each item.
template <class T, class K, class V, class Write>
class map_writer {
public:
  static constexpr bool is_fused = true;
  using processor = std::invoke_result_t<Write&, T>::second_type;

  map_writer(map_name map, Write write) : name_(std::move(map)), write_(std::move(write)) {}

  void init(const processor_context& context) {
    writes_.open(make_as<any_job_map, job_map<K, V>>(context, name_),
                 routine_for<K, V, processor>::type());
  }

  void process(T&& item) {
    const auto [key, change] = write_(std::move(item));
    const auto bytes = checked_size("key", key, limits::key_bytes) +
                       checked_size("value", change, limits::value_bytes);
    auto& pile = writes_.begin(key_hash::of(key));
    oarchive{pile} << key << change;
    writes_.end(pile, bytes);
  }

  void complete() { writes_.complete(); }
  void snapshot(state_writer& /*none*/) { complete(); }
  void commit(std::uint64_t snapshot) { writes_.commit(snapshot); }

private:
  map_name name_;
  Write write_;
  staged_writes writes_;
};

/// Has the partitions apply the writes that count, and drop all others.
void settle_writes(const any_job_map& map, const processor_type& processor);

template <class K, class V, class P>
class map_settler {
public:
  explicit map_settler(map_name map) : name_(std::move(map)) {}

  void init(const processor_context& context) { context_ = &context; }
  void complete() const {
    settle_writes(job_map<K, V>{*context_, name_}, routine_for<K, V, P>::type());
  }

private:
  map_name name_;
  const processor_context* context_ = nullptr;
};

} // namespace partita::detail
