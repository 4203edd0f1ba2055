#pragma once

#include "partita/actors/calls/bulk_call.hpp"

namespace partita::detail {

/// What to do about a key that a call lists twice.
enum class repeats : bool { last_counts, refused };

/// Sorts keys into parts, each of which is about a slice.
class keys_plan {
public:
  /// Whether two serialized keys are the same.
  using key_test = bool (*)(std::string_view, std::string_view);

  /// `shared` is the serialized processor, unless each key brings its own.
  keys_plan(const processor_type& processor, std::optional<std::string> shared, repeats rule,
            key_test are_same)
      : processor_(processor), shared_(std::move(shared)), rule_(rule), are_same_(are_same) {}

  /// Throws if something cannot be serialized or is too large.
  template <class K>
  void add(const K& key, const auto&... own_processor) {
    const auto start = bytes_.size();
    const auto key_size = append("key", key, limits::key_bytes);
    (append("processor with the values that it carries", own_processor, limits::value_bytes), ...);
    const auto hash = key_hash::of(key);
    items_.emplace_back() = {hash, start, static_cast<std::uint32_t>(key_size),
                             static_cast<std::uint32_t>(bytes_.size() - start)};
  }

  /// Makes room for the keys of `range`, if it knows how many those are.
  void expect(auto& range) {
    if constexpr (std::ranges::sized_range<decltype(range)>)
      items_.reserve(static_cast<std::size_t>(std::ranges::size(range)));
  }

  std::vector<call_ptr> finish(gathering& whole, const map_core& map);

private:
  struct item {
    key_hash hash;
    std::size_t start;
    std::uint32_t key_size;
    /// With its processor. Zero once a later item has the key.
    std::uint32_t size;
  };

  std::size_t append(std::string_view what, const auto& object, std::size_t limit) {
    const auto start = bytes_.size();
    serializing(what, [&] { oarchive{bytes_} << object; });
    check_size(what, bytes_.size() - start, limit);
    return bytes_.size() - start;
  }

  std::string_view key_of(const item& each) const noexcept {
    return bytes_.view().substr(each.start, each.key_size);
  }
  void drop_repeats();
  void write_body(std::span<const item* const> pile, buffer& body) const;

  const processor_type& processor_;
  std::optional<std::string> shared_;
  repeats rule_;
  key_test are_same_;
  buffer bytes_;
  std::vector<item> items_;
};

} // namespace partita::detail
