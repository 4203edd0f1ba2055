#pragma once

#include "partita/actors/calls/map_core.hpp"
#include "partita/actors/calls/signpost.hpp"
#include "partita/cluster/store/typed_store.hpp"

namespace partita::detail {

/// A call to one key. If the key's primary is on this member, it runs as these very objects.
template <class K, class V>
class keyed_call : public call, public live_operation {
public:
  const store_type& target() const final { return typed_store<K, V>::type(); }

  void apply(map_store& entries, execution& run) final {
    routine_->is_for_one_run = run.is_only_attempt;
    auto& typed = static_cast<typed_store<K, V>&>(entries);
    signpost::of(*map, chain.partition).point_to(typed.index().where());
    typed.execute(work.place, key_, *routine_, processor->style, {.live = result_}, run);
  }

  void save(buffer& bytes) const final {
    serializing("call", [&] {
      oarchive out{bytes};
      out << key_;
      routine_->save(out);
    });
  }

  live_operation* live() noexcept final { return work.shape == wire::shape::key ? this : nullptr; }

protected:
  /// A key that cannot be serialized fails when it is measured.
  static key_hash hash_of(const K& key) noexcept try { return key_hash::of(key); } catch (...) {
    return {};
  }

  // NOLINTNEXTLINE(modernize-pass-by-value): callers have only a reference
  keyed_call(const K& key, routine<K, V>* runs, void* result)
      : key_(key), routine_(runs), result_(result) {}

  std::size_t key_size() const { return checked_size("key", key_, limits::key_bytes); }

private:
  K key_;
  routine<K, V>* routine_;
  void* result_;
};

/// The call and the state of its future, in one allocation. `Out` is the processor's result, or a
/// vector of one from each copy.
template <class K, class V, class P, class Out>
class key_call final : public promised<Out>, private routine_for<K, V, P>, public keyed_call<K, V> {
  using runs = routine_for<K, V, P>;
  static constexpr bool surveys = !std::is_same_v<Out, typename runs::result>;

public:
  key_call(const K& key, P function)
      : runs(std::move(function)), keyed_call<K, V>(key, this, &this->value) {}

  static std::shared_ptr<promised<Out>> submit(const map_core& map, const K& key, P function,
                                               manner how) {
    map.check(how);
    const auto hash = keyed_call<K, V>::hash_of(key);
    signpost::of(map.state(), hash.partition(map.partitions())).read().prefetch(hash.place());
    auto made = std::make_shared<key_call>(key, std::move(function));
    map.submit(made, hash, surveys ? wire::shape::survey : wire::shape::key, runs::type(), *made,
               how);
    return made;
  }

private:
  void measure() override {
    this->bytes = this->key_size() + checked_size("processor with the values that it carries",
                                                  runs::function(), limits::value_bytes);
    if constexpr (surveys) // which is never live
      this->keyed_call<K, V>::save(this->body);
  }

  void take(std::string_view result) override {
    if constexpr (surveys) {
      auto& each = this->value.emplace();
      for (iarchive in{result}; !in.at_end();)
        each.push_back(in.read<typename runs::result>());
    } else if constexpr (!std::is_void_v<Out>) {
      this->value.emplace(from_bytes<Out>(result));
    }
  }

  void finish(std::optional<error> failure) noexcept override {
    this->complete(std::move(failure));
  }
};

} // namespace partita::detail
