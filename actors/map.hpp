#pragma once

#include "partita/actors/calls/key_call.hpp"
#include "partita/actors/calls/typed_bulk_call.hpp"
#include "partita/actors/changes.hpp"
#include "partita/actors/query.hpp"
#include "partita/processors/backing.hpp"
#include "partita/processors/builtins.hpp"
#include "partita/processors/query/predicates.hpp"

#include <ranges>

namespace partita {
namespace detail {

template <class K, class V>
class job_map;

/// Registers the store of a kind of map, and the processors behind its own operations.
template <class K, class V>
const store_type& register_map() {
  using namespace builtin;
  // Taking its address compiles `type`, and so enlists the processor.
  []<class... P>(std::type_identity<std::tuple<P...>>) {
    (static_cast<void>(&routine_for<K, V, P>::type), ...);
  }(std::type_identity<
      std::tuple<get, contains, erase, builtin::remove, get_and<builtin::remove>, bound<put, V>,
                 bound<put_if_absent, V>, bound<replace, V>, bound<get_and<put>, V>,
                 bound<get_and<put_if_absent>, V>, bound<get_and<replace>, V>,
                 bound<compare_and_replace, V, V>, bound<compare_and_remove, V>, evict,
                 bound<expire_after, any_duration>, bound<put_for, V, any_duration>,
                 bound<put_if_absent_for, V, any_duration>>>{});
  []<class... Projection>(Projection...) {
    (static_cast<void>(&item_reader<K, V, Projection>::type), ...);
  }(whole_rows{}, row_keys{}, row_values{});
  static_cast<void>(&aggregating_reader<K, V, row_keys, aggregates::counting>::type);
  return typed_store<K, V>::type();
}

} // namespace detail

/// What one member holds for a key.
template <class V>
struct copy {
  partita::member member;
  std::optional<V> value;
};

/// A handle to a partitioned, replicated map. It is cheap to copy, and any thread may use it.
///
/// Calls that return a value block, and throw `partita::error`. Their twins return a future, and
/// never throw. Every call is an entry processor, so each is atomic for its key, and one caller's
/// calls to one key apply in the order in which they were made.
template <class K, class V>
class map {
  using enum detail::manner;
  using key_list = std::initializer_list<K>;
  using entry_list = std::initializer_list<std::pair<K, V>>;

  template <class P>
  using result_of = detail::result_of<P, K, V>;
  template <class P>
  using bulk = detail::bulk_call<K, V, result_of<P>, results<K, result_of<P>>>;
  using bulk_read = detail::bulk_call<K, V, std::optional<V>, keyed<K, V>>;
  using bulk_write = detail::bulk_call<K, V, void, void>;

  // These come first, because the operations deduce their types from them.

  template <class P>
  auto start(detail::manner how, const K& key, P processor) const {
    return detail::key_call<K, V, P, result_of<P>>::submit(core_, key, std::move(processor), how);
  }

  template <class P, class... Args>
  auto start_keys(detail::manner how, auto&& keys, P processor, Args&&... args) const {
    const auto whole = partita::bind(std::move(processor), std::forward<Args>(args)...);
    return bulk<std::remove_const_t<decltype(whole)>>::on_keys(core_, keys, whole, how);
  }

  auto start_each(detail::manner how, auto&& pairs) const {
    const auto second = [](const auto& pair) {
      const auto& [key, own] = pair;
      return std::type_identity<std::decay_t<decltype(own)>>{};
    };
    using processor = decltype(second(*std::ranges::begin(pairs)))::type;
    return bulk<processor>::template on_each<processor>(
        core_, pairs, [](const processor& own, const auto& add) { add(own); },
        detail::repeats::refused, how);
  }

  auto start_put_all(detail::manner how, auto&& entries) const {
    using processor = bound<builtin::put, V>;
    return bulk_write::template on_each<processor>(
        core_, entries,
        [](const V& value, const auto& add) { add(bound<builtin::put, const V&>{{}, {value}}); },
        detail::repeats::last_counts, how);
  }

public:
  using key_type = K;
  using mapped_type = V;

  /// Use `node::map`.
  map(detail::map_opener& node, std::string_view name, const map_options& options)
      : core_(node.open_map(name, detail::register_map<K, V>(), options)) {}

  const std::string& name() const noexcept { return core_.name(); }

  /// A handle to the same map whose calls have another deadline.
  map with_timeout(std::chrono::duration<double> timeout) const {
    return map{core_.with_timeout(timeout)};
  }

  // Entry processors

  /// Runs `processor(entry, args...)` where the key lies, and gives its result.
  template <class P, class... Args>
  auto execute_on_key(const K& key, P processor, Args&&... args) const {
    return start(blocking, key, partita::bind(std::move(processor), std::forward<Args>(args)...))
        ->take();
  }
  template <class P, class... Args>
  auto submit_to_key(const K& key, P processor, Args&&... args) const {
    return future{
        start(asynchronous, key, partita::bind(std::move(processor), std::forward<Args>(args)...))};
  }

  /// Runs it once on each of `keys`, present or not. Each key succeeds or fails by itself, and a
  /// processor that returns nothing reports only its errors.
  template <class Keys = key_list, class P, class... Args>
  auto execute_on_keys(Keys&& keys, P processor, Args&&... args) const {
    return start_keys(blocking, keys, std::move(processor), std::forward<Args>(args)...)->take();
  }
  template <class Keys = key_list, class P, class... Args>
  auto submit_to_keys(Keys&& keys, P processor, Args&&... args) const {
    return future{
        start_keys(asynchronous, keys, std::move(processor), std::forward<Args>(args)...)};
  }

  /// The same for pairs of a key and a processor of its own. No key may come twice.
  auto execute_on_each(auto&& pairs) const { return start_each(blocking, pairs)->take(); }
  auto submit_to_each(auto&& pairs) const { return future{start_each(asynchronous, pairs)}; }

  /// Runs it once on each entry, or on each for which `predicate(key, value)` holds.
  template <class P, class... Predicate>
    requires(sizeof...(Predicate) <= 1)
  auto execute_on_entries(const P& processor, const Predicate&... predicate) const {
    return bulk<P>::on_entries(core_, blocking, processor, predicate...)->take();
  }
  template <class P, class... Predicate>
    requires(sizeof...(Predicate) <= 1)
  auto submit_to_entries(const P& processor, const Predicate&... predicate) const {
    return future{bulk<P>::on_entries(core_, asynchronous, processor, predicate...)};
  }

  /// The same a few slices at a time, as their results are asked for.
  template <class P, class... Predicate>
    requires(sizeof...(Predicate) <= 1)
  auto execute_in_pages(std::size_t page_size, const P& processor,
                        const Predicate&... predicate) const {
    using R = result_of<P>;
    return pages<std::pair<K, result<R>>>{core_, detail::routine_for<K, V, P>::type(),
                                          detail::packed("processor", processor) +
                                              detail::packed_filter::of<K, V>(predicate...).bytes,
                                          page_size, detail::read_report<K, R>};
  }

  /// Stores and gives `function(key, value)`. An empty value is an absent key, in both directions.
  template <class F>
  std::optional<V> compute(const K& key, F function) const {
    return execute_on_key(key, builtin::compute{}, std::move(function));
  }
  template <class F>
  future<std::optional<V>> compute_async(const K& key, F function) const {
    return submit_to_key(key, builtin::compute{}, std::move(function));
  }

  // One key

  std::optional<V> get(const K& key) const { return execute_on_key(key, builtin::get{}); }
  future<std::optional<V>> get_async(const K& key) const {
    return submit_to_key(key, builtin::get{});
  }

  bool contains(const K& key) const { return execute_on_key(key, builtin::contains{}); }
  future<bool> contains_async(const K& key) const {
    return submit_to_key(key, builtin::contains{});
  }

  void put(const K& key, V value) const { write<builtin::put>(blocking, key, value)->take(); }
  future<void> put_async(const K& key, V value) const {
    return future{write<builtin::put>(asynchronous, key, value)};
  }

  /// Whether the key was absent, and so now has `value`.
  bool put_if_absent(const K& key, V value) const {
    return write<builtin::put_if_absent>(blocking, key, value)->take();
  }
  future<bool> put_if_absent_async(const K& key, V value) const {
    return future{write<builtin::put_if_absent>(asynchronous, key, value)};
  }

  /// Whether the key was present, and so now has `value`.
  bool replace(const K& key, V value) const {
    return write<builtin::replace>(blocking, key, value)->take();
  }
  future<bool> replace_async(const K& key, V value) const {
    return future{write<builtin::replace>(asynchronous, key, value)};
  }

  /// Whether the key had `expected`, and so now has `value`. Values are equal when they serialize
  /// the same fields.
  bool replace(const K& key, V expected, V value) const {
    return write<builtin::compare_and_replace>(blocking, key, expected, value)->take();
  }
  future<bool> replace_async(const K& key, V expected, V value) const {
    return future{write<builtin::compare_and_replace>(asynchronous, key, expected, value)};
  }

  /// Whether the key was present.
  bool remove(const K& key) const { return execute_on_key(key, builtin::remove{}); }
  future<bool> remove_async(const K& key) const { return submit_to_key(key, builtin::remove{}); }

  /// Whether the key had `expected`, and so is now absent.
  bool remove(const K& key, V expected) const {
    return write<builtin::compare_and_remove>(blocking, key, expected)->take();
  }
  future<bool> remove_async(const K& key, V expected) const {
    return future{write<builtin::compare_and_remove>(asynchronous, key, expected)};
  }

  // Expiry and eviction

  /// The same writes, which also give the entry a life from now.
  void put(const K& key, V value, detail::any_duration life) const {
    write<builtin::put_for>(blocking, key, value, life)->take();
  }
  future<void> put_async(const K& key, V value, detail::any_duration life) const {
    return future{write<builtin::put_for>(asynchronous, key, value, life)};
  }
  bool put_if_absent(const K& key, V value, detail::any_duration life) const {
    return write<builtin::put_if_absent_for>(blocking, key, value, life)->take();
  }
  future<bool> put_if_absent_async(const K& key, V value, detail::any_duration life) const {
    return future{write<builtin::put_if_absent_for>(asynchronous, key, value, life)};
  }

  /// Whether the key was present, and so now has that life.
  bool expire_after(const K& key, detail::any_duration life) const {
    return write<builtin::expire_after>(blocking, key, life)->take();
  }
  future<bool> expire_after_async(const K& key, detail::any_duration life) const {
    return future{write<builtin::expire_after>(asynchronous, key, life)};
  }

  /// Drops the entry from memory, and not from a backing store.
  void evict(const K& key) const { execute_on_key(key, builtin::evict{}); }
  future<void> evict_async(const K& key) const { return submit_to_key(key, builtin::evict{}); }

  void evict_all() const { bulk_write::on_entries(core_, blocking, builtin::evict{})->take(); }
  future<void> evict_all_async() const {
    return future{bulk_write::on_entries(core_, asynchronous, builtin::evict{})};
  }

  // The same writes, which give the value from before

  std::optional<V> get_and_put(const K& key, V value) const {
    return write<builtin::get_and<builtin::put>>(blocking, key, value)->take();
  }
  future<std::optional<V>> get_and_put_async(const K& key, V value) const {
    return future{write<builtin::get_and<builtin::put>>(asynchronous, key, value)};
  }

  std::optional<V> get_and_put_if_absent(const K& key, V value) const {
    return write<builtin::get_and<builtin::put_if_absent>>(blocking, key, value)->take();
  }
  future<std::optional<V>> get_and_put_if_absent_async(const K& key, V value) const {
    return future{write<builtin::get_and<builtin::put_if_absent>>(asynchronous, key, value)};
  }

  std::optional<V> get_and_replace(const K& key, V value) const {
    return write<builtin::get_and<builtin::replace>>(blocking, key, value)->take();
  }
  future<std::optional<V>> get_and_replace_async(const K& key, V value) const {
    return future{write<builtin::get_and<builtin::replace>>(asynchronous, key, value)};
  }

  std::optional<V> get_and_remove(const K& key) const {
    return execute_on_key(key, builtin::get_and<builtin::remove>{});
  }
  future<std::optional<V>> get_and_remove_async(const K& key) const {
    return submit_to_key(key, builtin::get_and<builtin::remove>{});
  }

  // Many keys. Each is atomic by itself, and the failure of any fails the call.

  /// The values of those keys that are present.
  template <class Keys = key_list>
  keyed<K, V> get_all(Keys&& keys) const {
    return bulk_read::on_keys(core_, keys, builtin::get{}, blocking)->take();
  }
  template <class Keys = key_list>
  future<keyed<K, V>> get_all_async(Keys&& keys) const {
    return future{bulk_read::on_keys(core_, keys, builtin::get{}, asynchronous)};
  }

  /// Takes a range of pairs. Of a key that comes twice, the last value counts.
  template <class Entries = entry_list>
  void put_all(Entries&& entries) const {
    start_put_all(blocking, entries)->take();
  }
  template <class Entries = entry_list>
  future<void> put_all_async(Entries&& entries) const {
    return future{start_put_all(asynchronous, entries)};
  }

  template <class Keys = key_list>
  void remove_all(Keys&& keys) const {
    bulk_write::on_keys(core_, keys, builtin::erase{}, blocking)->take();
  }
  template <class Keys = key_list>
  future<void> remove_all_async(Keys&& keys) const {
    return future{bulk_write::on_keys(core_, keys, builtin::erase{}, asynchronous)};
  }

  /// The sum of the partitions' sizes, each at its own moment.
  std::size_t size() const { return detail::submit_count(core_, blocking)->take(); }
  future<std::size_t> size_async() const {
    return future{detail::submit_count(core_, asynchronous)};
  }

  void clear() const { bulk_write::on_entries(core_, blocking, builtin::erase{})->take(); }
  future<void> clear_async() const {
    return future{bulk_write::on_entries(core_, asynchronous, builtin::erase{})};
  }

  /// Frees the map on every member. Its handles fail with `no_map`, and its name is free again.
  void destroy() const { core_.destroy(blocking)->take(); }
  future<void> destroy_async() const { return future{core_.destroy(asynchronous)}; }

  // Queries and events

  /// All entries, or those for which `predicate(key, value)` holds.
  template <class... Predicate>
    requires(sizeof...(Predicate) <= 1)
  partita::query<K, V> query(const Predicate&... predicate) const {
    return {core_, detail::packed_filter::of<K, V>(predicate...)};
  }

  /// Throws `invalid_argument` unless the map has a `journal`.
  partita::changes<K, V> changes() const { return partita::changes<K, V>{core_}; }

  // The copies

  /// The key's primary, then its backups. Empty while its partition is lost.
  std::vector<member> holders_of(const K& key) const {
    return core_.holders_of(detail::key_hash::of(key));
  }

  /// Reads the key from the memory of each of its holders, in that order.
  std::vector<copy<V>> copies_of(const K& key) const {
    using survey = detail::key_call<K, V, builtin::get, std::vector<std::optional<V>>>;
    // The values fit the holders only if those have stayed the same, and all have had their say.
    constexpr int most_attempts = 100;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      auto holders = holders_of(key);
      auto values = survey::submit(core_, key, {}, blocking)->take();
      if (values.size() != holders.size() || holders != holders_of(key))
        continue;
      std::vector<copy<V>> copies;
      copies.reserve(holders.size());
      for (auto& holder : holders)
        copies.push_back({std::move(holder), std::move(values[copies.size()])});
      return copies;
    }
    throw error{errc::timeout, "the holders of the key keep changing"};
  }

private:
  friend class detail::job_map<K, V>;

  explicit map(detail::map_core core) : core_(std::move(core)) {}

  static map for_job(detail::map_opener& node, std::string_view name,
                     std::optional<map_options> options, bool must_exist) {
    if (!options)
      options = node.options_of(name);
    if (!options && must_exist)
      throw error{errc::invalid_argument, "the cluster has no map " + detail::in_quotes(name) +
                                              "; open it before the job reads it"};
    return map{map{node, name, options.value_or(map_options{})}.core_.for_job()};
  }

  /// Moves the `values` into the processor.
  template <class Write, class... Values>
  auto write(detail::manner how, const K& key, Values&... values) const {
    return start(how, key, bound<Write, Values...>{{}, {std::move(values)...}});
  }

  detail::map_core core_;
};

} // namespace partita
