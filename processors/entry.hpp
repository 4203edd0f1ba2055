#pragma once

#include "partita/messages/archive/canonical.hpp"
#include "partita/messages/error.hpp"
#include "partita/processors/lifetime.hpp"

#include <optional>
#include <typeinfo>
#include <utility>

namespace partita {
namespace detail {

/// An entry that a processor reaches for.
struct neighbor_address {
  std::string_view map;
  /// Of `entry<K, V>`.
  const std::type_info& type;
  const void* key;
  key_hash hash;
};

/// The call that an entry is seen in.
class call_scope {
public:
  /// They are the same on every copy.
  virtual timestamp time() = 0;
  virtual std::uint64_t seed() = 0;

  virtual bool is_for_map(std::string_view name) = 0;
  /// Whose key it is, for an error.
  virtual std::string subject() const { return "the key"; }
  /// Gives the `entry`, which lasts until the processor returns, or throws.
  virtual void* reach(const neighbor_address& where) = 0;

protected:
  ~call_scope() = default;
};

/// What a processor does to an entry beside its value.
struct draft_notes {
  lifetime life;
  bool is_retimed = false;
  bool is_evicted = false;
  /// Whether more is to be done than to keep the value.
  bool needs_care = false;

  lifetime& retime() noexcept {
    is_retimed = needs_care = true;
    return life;
  }
};

/// One processor's changes to one entry. They are made where the value lies, after the old value
/// has been put aside, so keeping them costs nothing and `undo` takes them back.
template <class V>
class draft : public draft_notes {
public:
  /// `stored` is null for an absent key. `spare` takes the old value, or the absent key's new one.
  draft(V* stored, std::optional<V>& spare, bool in_place)
      : stored_(stored), current_(stored), spare_(spare), in_place_(in_place) {}

  /// Null while the key has no value.
  V* current() const noexcept { return current_; }

  /// Requires a current value.
  V& edit() {
    if (stored_ != nullptr && old_ == old_value::untouched) {
      if (!in_place_)
        spare_ = *stored_;
      old_ = in_place_ ? old_value::overwritten : old_value::put_aside;
    }
    return *current_;
  }

  void set(V&& value) {
    if (stored_ == nullptr) {
      current_ = &spare_.emplace(std::move(value));
      return;
    }
    if (old_ == old_value::untouched) {
      spare_ = std::move(*stored_);
      old_ = old_value::put_aside;
    }
    *stored_ = std::move(value);
    current_ = stored_;
  }

  void remove() noexcept { current_ = nullptr; }

  bool is_changed() const noexcept { return current_ != stored_ || old_ != old_value::untouched; }

  /// Whether `spare` holds the old value.
  bool has_backup() const noexcept { return old_ == old_value::put_aside; }

  /// Takes the changes back, except for edits in place.
  void undo() {
    if (has_backup()) {
      *stored_ = std::move(*spare_); // NOLINT(bugprone-unchecked-optional-access)
      old_ = old_value::untouched;
    }
    current_ = stored_;
  }

private:
  enum class old_value : std::uint8_t { untouched, put_aside, overwritten };

  V* stored_;
  V* current_;
  std::optional<V>& spare_;
  bool in_place_;
  old_value old_ = old_value::untouched;
};

[[noreturn]] void refuse_absent_entry(const call_scope& of);
[[noreturn]] void refuse_eviction();

} // namespace detail

/// A key and its value, as an entry processor sees them. Nothing else touches the entry while the
/// processor runs, and its changes count only if the processor returns.
template <class K, class V>
class entry {
public:
  using key_type = K;
  using mapped_type = V;

  entry(const K& key, detail::draft<V>& draft, detail::call_scope& call)
      : key_(key), draft_(draft), call_(call) {}
  entry(const entry&) = delete;
  entry& operator=(const entry&) = delete;
  ~entry() = default;

  const K& key() const noexcept { return key_; }

  /// Follows each `set` and `remove`.
  bool exists() const noexcept { return draft_.current() != nullptr; }

  /// The value as it is now; the reference shows later changes. Throws `no_entry` if there is none.
  const V& value() const {
    if (!exists())
      detail::refuse_absent_entry(call_);
    return *draft_.current();
  }

  /// The value, to be changed. Throws `no_entry` if there is none.
  V& edit() {
    if (!exists())
      detail::refuse_absent_entry(call_);
    return draft_.edit();
  }

  void set(V value) { draft_.set(std::move(value)); }

  /// Does nothing if there is no value.
  void remove() noexcept {
    draft_.is_evicted = draft_.is_evicted && !exists();
    draft_.remove();
  }

  /// As `remove`, but a backing store keeps the value, and the event is `evicted`. Throws if the
  /// processor has changed the entry, as that change would be lost.
  void evict() {
    if (draft_.is_changed() && (exists() || !draft_.is_evicted))
      detail::refuse_eviction();
    draft_.remove();
    draft_.is_evicted = draft_.needs_care = true;
  }

  /// Gives the entry a life from now. Later updates keep it.
  void expire_after(detail::any_duration life) { expire_at(now() + detail::bounded(life)); }
  template <class Duration>
  void expire_at(std::chrono::sys_time<Duration> end) noexcept {
    draft_.retime().end = detail::bounded(end);
  }

  /// The entry also expires once no call has named its key for so long.
  void expire_when_idle(detail::any_duration limit) {
    auto& life = draft_.retime();
    life.idle_limit = std::max(detail::bounded(limit), timestamp::duration{1});
    life.used = now();
  }

  /// Takes away its life and its idle limit, those that it has from its map too.
  void never_expire() noexcept { draft_.retime() = {}; }

  /// When it expires unless it is used again.
  std::optional<timestamp> expires_at() const noexcept {
    return exists() && !draft_.life.is_endless() ? std::optional{draft_.life.due()} : std::nullopt;
  }

  /// An entry of the same partition, in any map with the same `backups` and `cache`. Its changes
  /// count with this one's, all or none. Throws `not_colocated` for one that lies elsewhere.
  template <class K2, class V2>
  entry<K2, V2>& neighbor(std::string_view map, const std::type_identity_t<K2>& key) {
    return const_cast<entry<K2, V2>&>(std::as_const(*this).template neighbor<K2, V2>(map, key));
  }
  template <class K2, class V2>
  const entry<K2, V2>& neighbor(std::string_view map, const std::type_identity_t<K2>& key) const {
    if constexpr (std::is_same_v<entry<K2, V2>, entry>) {
      if (detail::same(key, key_) && call_.is_for_map(map))
        return *this;
    }
    draft_.needs_care = true;
    return *static_cast<entry<K2, V2>*>(
        call_.reach({map, typeid(entry<K2, V2>), &key, detail::key_hash::of(key)}));
  }

  /// The primary's time for this call. It is the same on every copy, and never falls.
  timestamp now() const { return call_.time(); }

  /// 64 new random bits, the same on every copy. They are not fit for secrets.
  std::uint64_t random() const {
    if (!dice_)
      dice_.emplace(detail::mix(call_.seed() ^ detail::key_hash::of(key_).bits()));
    return dice_->roll();
  }

private:
  const K& key_;
  detail::draft<V>& draft_;
  detail::call_scope& call_;
  mutable std::optional<detail::dice> dice_;
};

} // namespace partita
