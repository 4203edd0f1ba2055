#pragma once

#include "partita/messages/wire/calls.hpp"
#include "partita/processors/routine.hpp"

#include <boost/container/small_vector.hpp>

namespace partita::detail {

class map_store;
class store_set;
struct execution;

/// The time and the seed of one call, which are the same on every copy.
class stamp {
public:
  virtual timestamp time() = 0;
  virtual std::uint64_t seed() = 0;
  /// The most that a journal may keep, whatever its map's options say.
  virtual std::uint32_t journal_bytes() { return limits::value_bytes; }

  /// A primary removes what has expired by that time, in updates that go before the call's.
  virtual void expire(map_store& /*entries*/) {}

protected:
  ~stamp() = default;
};

/// What becomes of an entry.
enum class effect : std::uint8_t { none, set, retime, remove, evict };

/// That, serialized. It is how an offloaded run hands its changes over.
struct change {
  position place = 0;
  std::string key;
  detail::effect effect = effect::set;
  std::string value = {};
  /// Without one, the entry has its map's.
  std::optional<lifetime> life = {};

  void serialize(auto& ar, unsigned) { ar & place & key & effect & value & life; }
};

/// A copy of an entry that a processor has reached for.
class loan : public call_scope {
public:
  loan(map_store& from, position at, execution& run) : lender(from), place(at), run_(run) {}
  virtual ~loan() = default;

  virtual bool has_key(const void* key) const = 0;
  virtual void* view() noexcept = 0;
  /// Throws if its changes cannot be kept.
  virtual void check() = 0;
  virtual void give_back() = 0;

  timestamp time() final;
  std::uint64_t seed() final;
  bool is_for_map(std::string_view /*name*/) final { return false; }
  std::string subject() const final;
  void* reach(const neighbor_address& where) final;

  map_store& lender;
  const position place;

protected:
  execution& run_;
};

/// One run of a call, or of one slice of it, on one copy: what it is given, and what came of it.
struct execution final : call_scope {
  explicit execution(detail::stamp& call_stamp) : stamp(call_stamp) {}

  timestamp time() override { return has_read_time = true, stamp.time(); }
  std::uint64_t seed() override { return stamp.seed(); }
  bool is_for_map(std::string_view name) override;
  void* reach(const neighbor_address& where) override;

  bool has_changed() const noexcept { return !changed.empty() || !elsewhere.empty(); }

  void note(map_id store, position place);
  void add_to_log(change made) const;

  /// Calls `visit` with a store and positions that it has changed there, first for its own map.
  void for_each_change(const auto& visit) const {
    visit(map, std::span{changed.data(), changed.size()});
    for (const auto& [store, place] : elsewhere)
      visit(store, std::span{&place, 1});
  }

  /// Whether the slice ends before `at`: where it is told to, or on a primary once it is full.
  bool ends_before(cursor at, std::size_t visited) noexcept {
    if (at < next && !is_backup &&
        (visited >= most_entries || result.size() + written >= 2 * limits::slice_bytes))
      next = at;
    return at >= next;
  }

  /// Keeps the changes of the loans, which have been checked.
  void give_back_loans();
  void drop_loans() noexcept;

  detail::stamp& stamp;
  map_id map{};
  wire::shape shape = wire::shape::key;
  /// Where its neighbors are. Null if it has none.
  store_set* stores = nullptr;
  /// Whether it repeats what a primary did.
  bool is_backup = false;
  /// Whether the call ends with this run, and so is never sent or run again.
  bool is_only_attempt = false;
  /// Whether another copy may need to know what it changed.
  bool tracks = false;
  /// Whether outcomes are compared by their values. If not, only by which entries they changed.
  bool digests = false;
  /// A backup keeps its changes only if their digest is this one.
  std::uint64_t expected_digest = 0;
  std::size_t most_entries = limits::slice_entries;
  /// If given, it takes each change too.
  std::vector<change>* log = nullptr;

  /// Where the next slice starts. A backup is told; a primary finds out.
  cursor next = end_of_work;
  buffer result;
  std::optional<error> failure;
  std::uint64_t digest = 0;
  /// The bytes of the values and events that it wrote.
  std::size_t written = 0;
  /// The positions that it changed, if it tracks them: in its map, and in other stores.
  boost::container::small_vector<position, 2> changed;
  boost::container::small_vector<std::pair<map_id, position>, 2> elsewhere;
  /// Running it again is no way to reach the same state, as after an `in_place` processor threw.
  bool must_ship = false;
  bool has_read_time = false;

  /// Those of the processor that is running, and the stores that any has reached into.
  std::vector<std::unique_ptr<loan>> loans;
  std::vector<const map_store*> reached;
};

} // namespace partita::detail
