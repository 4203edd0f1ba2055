#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace partita {

/// Why something failed.
enum class errc : std::uint8_t {
  processor_failed = 1, ///< A processor, a predicate or a continuation threw.
  no_entry,             ///< The key has no value, or no result.
  serialization_failed, ///< Something could not be written or read.
  too_large,            ///< Something is past its limit.
  unknown_type,         ///< A member's program lacks a type.
  type_clash,           ///< Two types have one name.
  map_conflict,         ///< The map exists with other types or options.
  timeout,              ///< The deadline passed.
  overloaded,           ///< There was no room for the call.
  member_lost,          ///< A member that the call needs is gone.
  partition_lost,       ///< Every copy of the partition is gone.
  closed,               ///< The node has stopped.
  blocking_call,        ///< A blocking call was made where it could deadlock.
  invalid_argument,     ///< A setting, an option or a graph makes no sense.
  not_configured,       ///< The actor system did not pass through `configure`.
  join_failed,          ///< The cluster did not form.
  job_failed,           ///< A meta-supplier, a supplier or a job's processor threw.
  too_few_copies,       ///< The partition has fewer copies than the map's `min_copies`.
  cancelled,            ///< The job was cancelled.
  memory_limit,         ///< A job, a map or a member has reached its limit.
  bad_input,            ///< A job cannot read a file, or a record in it.
  no_map,               ///< The map has been destroyed, or was never opened.
  not_colocated,        ///< A processor reached for an entry that lies elsewhere.
  store_failed,         ///< The loader or the writer of a backing store threw.
  events_lost,          ///< A stream's source no longer has events that its job has not read.
};

/// What a failed call did to the map.
enum class outcome : std::uint8_t {
  not_applied, ///< It changed nothing and never will.
  unknown,     ///< It may have applied, and may yet apply.
};

std::string_view to_string(errc code);
std::string_view to_string(outcome what);

/// Every failure of the grid.
class error : public std::exception {
public:
  error() = default;
  error(errc code, std::string text, partita::outcome what = partita::outcome::not_applied);

  errc code() const noexcept { return code_; }
  partita::outcome outcome() const noexcept { return outcome_; }
  const char* what() const noexcept override { return text_.c_str(); }

  /// The same error, with `context` and a colon before its text.
  error within(std::string_view context) const;
  /// The same error, with another outcome.
  error with(partita::outcome what) const { return {code_, text_, what}; }

  void serialize(auto& ar, unsigned) { ar & code_ & outcome_ & text_; }

private:
  errc code_ = errc::processor_failed;
  partita::outcome outcome_ = partita::outcome::not_applied;
  std::string text_;
};

namespace detail {

/// Describes the exception being handled. A `partita::error` stays as it is; any other gets `code`.
error current_error(errc code);

/// Users' text in quotes, with control characters escaped, for errors and logs.
std::string in_quotes(std::string_view text);

/// The text itself if it is printable UTF-8 with no quotes or backslashes, and otherwise in quotes.
std::string printable(std::string_view text);

/// In quotes, and cut to what fits a line.
std::string excerpt(std::string_view text);

/// Throws `too_large` for the `what` that takes `bytes`.
[[noreturn]] void refuse_size(std::string_view what, std::size_t bytes, std::size_t limit);

inline void check_size(std::string_view what, std::size_t bytes, std::size_t limit) {
  if (bytes > limit) [[unlikely]]
    refuse_size(what, bytes, limit);
}

/// Throws `invalid_argument` unless the `setting` is 1 to `most`.
void check_range(std::string_view setting, std::size_t value, std::size_t most);

/// Throws `invalid_argument` unless `name` is a usable name for a `what`.
void check_name(std::string_view what, std::string_view name);

} // namespace detail
} // namespace partita
