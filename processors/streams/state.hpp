#pragma once

#include "partita/processors/jobs/outbox.hpp"

namespace partita {
namespace detail {

template <class P>
class processor_adapter;

} // namespace detail

/// Takes a processor's state for a snapshot. A later run may have other processors, so the state
/// is given in pieces that say where they belong.
class state_writer {
public:
  /// For `restore(key, value)` of the processor that the key's items are then sent to.
  template <class K, class V>
  void put(const K& key, const V& value) {
    using key_type = detail::owned_item<K>;
    check(typeid(std::pair<key_type, V>), keyed_, "restore");
    if constexpr (std::is_same_v<K, key_type>)
      add(partition_of(key), key, value);
    else
      put(detail::own(key), value);
  }

  /// For `restore_shared(value)` of every processor.
  template <class V>
  void put_shared(const V& value) {
    check(typeid(V), shared_, "restore_shared");
    add(partitions_, value);
  }

  /// Whether a `snapshot` that can go on later should return false. It may put more.
  bool full() const noexcept { return turn_.budget <= 0; }

  // For the built-in stages, which read their own bytes with `restore(iarchive&)`.

  partition_id partition_of(const auto& key) const {
    return detail::hash_of(key).partition(partitions_);
  }

  void add(partition_id partition, const auto&... fields) {
    auto& pile = piles_[partition];
    const auto start = pile.size();
    detail::serializing("state", [&] { (detail::oarchive{pile} << ... << fields); });
    added(partition, pile.size() - start);
  }

protected:
  state_writer(std::size_t partitions, detail::turn_state& turn)
      : partitions_(static_cast<partition_id>(partitions)), turn_(turn) {}
  ~state_writer() = default;

  /// Takes whole pieces. The shared ones have no partition.
  virtual void keep(std::optional<partition_id> partition, std::string_view pieces) = 0;

  void keep_all();

private:
  template <class>
  friend class detail::processor_adapter;

  static void check(const std::type_info& given, const std::type_info* taken, const char* hook) {
    if (taken == nullptr || given != *taken) [[unlikely]]
      refuse(hook);
  }
  [[noreturn]] static void refuse(const char* hook);

  void added(partition_id partition, std::size_t bytes);
  void hand_over(partition_id partition);

  partition_id partitions_;
  detail::turn_state& turn_;
  /// One for each partition, and then the shared one.
  std::vector<detail::buffer> piles_ = std::vector<detail::buffer>(partitions_ + 1);
  const std::type_info* keyed_ = nullptr;
  const std::type_info* shared_ = nullptr;
};

} // namespace partita
