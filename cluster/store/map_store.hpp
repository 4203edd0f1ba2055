#pragma once

#include "partita/cluster/store/expiry.hpp"
#include "partita/cluster/store/footprint.hpp"
#include "partita/cluster/store/journal.hpp"
#include "partita/processors/event.hpp"
#include "partita/processors/table/position_index.hpp"

namespace partita::detail {

/// The reads of a call that miss the cache. Each depends on the one before.
enum class lookup_step : std::uint8_t { index, row };

/// All that a table's rows have beside their keys and values, as far as it needs no types.
struct row_upkeep {
  /// Null outside a cluster.
  std::shared_ptr<map_home> home;
  map_id id{};
  const detail::agenda* agenda = nullptr;
  detail::expiry expiry;
  detail::footprint footprint;
  /// Null if the map keeps none.
  detail::journal* journal = nullptr;
  /// Rows that came from the primary and that this program cannot read. It still holds them.
  std::map<position, std::string> unread;

  row_upkeep();
  ~row_upkeep();

  /// Throws if a row at `place` is one of those.
  void check_readable(position place) const;

  /// Whether anything here follows each change.
  bool is_used() const noexcept {
    return journal != nullptr || footprint.is_counted() || expiry.is_used() ||
           (agenda != nullptr && agenda->is_crowded);
  }

  /// Tells a draft of its row, if it has one, which counts as used unless the run is a scan.
  void begin(draft_notes& notes, maybe_row number, execution& run);

  /// Throws `memory_limit` if a primary has no room for the row to take that `weight`.
  void admit(maybe_row number, std::size_t weight);

  /// Throws `too_few_copies` if the chain is too short for a write to the map.
  void check_copies() const;
};

/// An entry that a call is for, and where a slice would have to start to reach it.
struct target {
  position place;
  cursor at;
  /// Serialized, if the entry is absent.
  std::optional<std::string> missing_key;
};

/// One map's entries in one partition.
class map_store : public store {
public:
  /// Reads the keys and processors of `work` and runs them. Throws, with nothing changed, if they
  /// cannot be read.
  virtual void execute(const wire::work& work, const processor_type& type, const catalog& types,
                       execution& run) = 0;

  /// The entries that it would run on, in order. It may end the slice.
  virtual std::vector<target> targets(const wire::work& work, const processor_type& type,
                                      const catalog& types, execution& run) = 0;

  /// Makes all the changes, or throws with none made.
  virtual void apply(std::span<const change> changes, execution& run) = 0;

  /// Throws if it holds entries that this program cannot read, which a scan or a count would miss.
  void check_readable() const;

  /// Of the slice that starts at `from`. Equal entries give the same on every copy.
  wire::checksum checksum(cursor from, execution& run) const;

  virtual const std::type_info& entry_type() const noexcept = 0;
  /// Requires that the key has the map's type.
  virtual std::unique_ptr<loan> lend(const neighbor_address& where, execution& run) = 0;

  /// Reads an optional key and a predicate or none, and gives a test of events for them.
  virtual journal::sieve read_sieve(iarchive& in, const catalog& types) const = 0;

  virtual const position_index& index() const noexcept = 0;

  /// Starts to fetch what one step of a look-up at `place` will read.
  virtual void prefetch(position place, lookup_step step) const noexcept = 0;

  virtual void settle_accounts() noexcept = 0;

  /// Removes a slice of the entries that have expired by the time of `run`.
  void expire(execution& run);

  /// Evicts a slice of entries, or fewer if that is enough. Gives a partition that is to go on.
  std::optional<partition_id> evict(execution& run);

  std::map<std::string, std::string> contents() const final;
  void save(position place, buffer& out) const final;
  cursor save_from(cursor from, std::size_t bytes, buffer& out) const final;
  std::vector<position> load(std::string_view values) final;

  map_id id() const noexcept { return upkeep.id; }

  row_upkeep& upkeep;

protected:
  explicit map_store(row_upkeep& of_rows) noexcept : upkeep(of_rows) {}

  /// Throws unless the call can run here.
  void check_fit(const wire::work& work, const processor_type& kind) const;

  static lifetime read_life(iarchive& in);

private:
  virtual void write_row(std::uint32_t number, oarchive& key, oarchive& value) const = 0;
  /// Inserts a key, a value and a life, with no event.
  virtual void read_row(position place, iarchive& in) = 0;
  /// With no event.
  virtual void erase_row(std::uint32_t number) = 0;
  virtual void drop(std::uint32_t number, event_kind why, execution& run) = 0;

  /// The key, and the value with its life.
  void write(std::uint32_t number, oarchive& key, oarchive& value) const;
  std::pair<std::string, std::string> canonical(std::uint32_t number) const;
  void clear(position place);
};

/// A call on one key that has not been serialized, and whose result will not be.
class live_operation {
public:
  virtual const store_type& target() const = 0;
  /// `entries` is of the `target` type.
  virtual void apply(map_store& entries, execution& run) = 0;
  /// Writes the body that it would have. May throw.
  virtual void save(buffer& body) const = 0;

protected:
  ~live_operation() = default;
};

/// The error for a write to a chain of so many `copies`.
error too_few_copies(std::size_t copies, std::size_t wanted);

} // namespace partita::detail
