#pragma once

#include "partita/messages/wire/calls.hpp"
#include "partita/processors/routine.hpp"

#include <boost/container/small_vector.hpp>

namespace partita::detail {

/// One run of a call, or of one slice of it, on one copy: what it is given, and what came of it.
struct execution {
  explicit execution(detail::stamp& call_stamp) : stamp(call_stamp) {}

  bool has_changed() const noexcept { return !changed.empty() || !restaged.empty(); }

  detail::stamp& stamp;
  /// Whether it repeats what a primary did.
  bool is_backup = false;
  /// Whether another copy may need to know what it changed.
  bool tracks = false;
  /// Whether outcomes are compared by their values. If not, only by which entries they changed.
  bool digests = false;
  /// A backup keeps its changes only if their digest is this one.
  std::uint64_t expected_digest = 0;

  /// Where the next slice starts. A backup is told; a primary finds out.
  cursor next = end_of_work;
  buffer result;
  std::optional<error> failure;
  std::uint64_t digest = 0;
  /// The bytes of the values that it wrote.
  std::size_t written = 0;
  /// The positions that it changed, if it tracks them.
  boost::container::small_vector<position, 2> changed;
  /// The same in the chain's staging store.
  std::vector<position> restaged;
  /// Running it again is no way to reach the same state, as after an `in_place` processor threw.
  bool is_torn = false;
};

/// The reads of a call that miss the cache. Each depends on the one before.
enum class lookup_step : std::uint8_t { index, row };

/// One map's entries in one partition.
class store {
public:
  virtual ~store() = default;

  /// Reads the keys and processors of `work` and runs them. Throws, with nothing changed, if they
  /// cannot be read.
  virtual void execute(const wire::work& work, const processor_type& type, const catalog& types,
                       execution& run) = 0;

  /// Starts to fetch what one step of a look-up at `place` will read.
  virtual void prefetch(position place, lookup_step step) const noexcept = 0;

  virtual std::size_t size() const noexcept = 0;

  /// Every key and value, in their canonical form.
  virtual std::map<std::string, std::string> contents() const = 0;

  /// Appends the entries at `place`, even if there are none, for another copy to `load`.
  virtual void save(position place, buffer& out) const = 0;

  /// The same for the positions from `from` on, until `out` has about so many `bytes`. Gives where
  /// to go on.
  virtual cursor save_from(cursor from, std::size_t bytes, buffer& out) const = 0;

  /// Replaces the entries at each position in `values`, and gives those positions.
  virtual std::vector<position> load(std::string_view values) = 0;
};

/// Makes the empty stores of one kind of map.
using store_type = factory<store>;

/// A call on one key that has not been serialized, and whose result will not be.
class live_operation {
public:
  virtual const store_type& target() const = 0;
  /// `entries` is of the `target` type.
  virtual void apply(store& entries, execution& run) = 0;

protected:
  ~live_operation() = default;
};

} // namespace partita::detail
