#pragma once

#include "partita/messages/archive/canonical.hpp"
#include "partita/messages/error.hpp"

#include <optional>

namespace partita {
namespace detail {

/// The time and the seed of one call, which are the same on every copy.
class stamp {
public:
  virtual timestamp time() = 0;
  virtual std::uint64_t seed() = 0;

protected:
  ~stamp() = default;
};

/// One processor's changes to one entry. They are made where the value lies, after the old value
/// has been put aside, so keeping them costs nothing and `undo` takes them back.
template <class V>
class draft {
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

[[noreturn]] void refuse_absent_entry();

} // namespace detail

/// A key and its value, as an entry processor sees them. Nothing else touches the entry while the
/// processor runs, and its changes count only if the processor returns.
template <class K, class V>
class entry {
public:
  using key_type = K;
  using mapped_type = V;

  entry(const K& key, detail::draft<V>& draft, detail::stamp& stamp)
      : key_(key), draft_(draft), stamp_(stamp) {}
  entry(const entry&) = delete;
  entry& operator=(const entry&) = delete;
  ~entry() = default;

  const K& key() const noexcept { return key_; }

  /// Follows each `set` and `remove`.
  bool exists() const noexcept { return draft_.current() != nullptr; }

  /// The value as it is now; the reference shows later changes. Throws `no_entry` if there is none.
  const V& value() const {
    if (!exists())
      detail::refuse_absent_entry();
    return *draft_.current();
  }

  /// The value, to be changed. Throws `no_entry` if there is none.
  V& edit() {
    if (!exists())
      detail::refuse_absent_entry();
    return draft_.edit();
  }

  void set(V value) { draft_.set(std::move(value)); }

  /// Does nothing if there is no value.
  void remove() noexcept { draft_.remove(); }

  /// The primary's time for this call. It is the same on every copy, and never falls.
  timestamp now() const { return stamp_.time(); }

  /// 64 new random bits, the same on every copy. They are not fit for secrets.
  std::uint64_t random() const {
    if (!dice_)
      dice_.emplace(detail::mix(stamp_.seed() ^ detail::key_hash::of(key_).bits()));
    return dice_->roll();
  }

private:
  const K& key_;
  detail::draft<V>& draft_;
  detail::stamp& stamp_;
  mutable std::optional<detail::dice> dice_;
};

} // namespace partita
