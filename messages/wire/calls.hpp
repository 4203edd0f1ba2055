#pragma once

// The messages of a call: from its caller to the primary, down the chain, and back from the tail.
// A `bytes_view` points into the frame or the call that the message came from.

#include "partita/messages/archive/oarchive.hpp"
#include "partita/messages/error.hpp"
#include "partita/messages/ids.hpp"

namespace partita::wire {

using detail::bytes_view;

/// Which entries a call concerns.
enum class shape : std::uint8_t {
  key,      ///< One.
  keys,     ///< Those that it lists.
  scan,     ///< All that pass its predicate.
  count,    ///< None: it asks how many there are.
  survey,   ///< One, which it reads on every copy.
  release,  ///< None: it only lets the partition drop results that the caller has.
  stage,    ///< None yet: it puts a job's keys and processors aside.
  settle,   ///< Those that a job has staged, which it runs or drops.
  events,   ///< None: it reads the journal.
  recall,   ///< None: it reads the state that a job has staged.
  contents, ///< As a scan, and each slice starts with the `journal_mark` of that moment.
  checksum, ///< All, on every copy. Each appends a `checksum` of the slice.
};

/// Of some entries, whatever order they are in.
struct checksum {
  static constexpr bool travels_as_bytes = true;

  std::uint64_t entries = 0;
  std::uint64_t digest = 0;

  bool operator==(const checksum&) const = default;
};

/// What a call does. The body holds its keys, processors and predicate.
struct work {
  detail::map_id map{};
  detail::type_id store{};
  detail::type_id processor{};
  wire::shape shape = shape::key;
  detail::cursor from = 0;
  bytes_view body = {};
  /// Where its one key lies. A scan has none, and may give the hint `look_up` here.
  detail::position place = 0;

  /// An index is likely to leave few entries to look at.
  static constexpr detail::position look_up = 1;

  void serialize(auto& ar, unsigned) { ar & map & store & processor & shape & from & body & place; }
};

/// One snapshot of a job, and the output that it covers. No run has the number 0.
struct snapshot_id {
  static constexpr bool travels_as_bytes = true;
  /// As `number`: all of the run.
  static constexpr std::uint64_t all = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t run = 0;
  /// From 1, through all runs.
  std::uint64_t number = 0;

  auto operator<=>(const snapshot_id&) const = default;
};

/// Whose chunks are staged, settled or recalled.
struct staging_tag {
  static constexpr bool travels_as_bytes = true;

  /// The hash of the job, and for writes of the vertex too.
  std::uint64_t sink = 0;
  /// Settling applies the run's chunks up to this one.
  snapshot_id snapshot = {};
  /// The sink's other chunks from before this are dropped.
  snapshot_id spent_before = {};
  /// Tells the chunks of one snapshot's state apart.
  std::uint32_t reader = 0;
  /// For settling: the job has failed already, so further failures are passed over.
  std::uint32_t is_lenient = 0;
};

/// A place in one partition's journal.
struct journal_mark {
  static constexpr bool travels_as_bytes = true;
  /// As `next`: wherever the journal ends.
  static constexpr std::uint64_t latest = std::numeric_limits<std::uint64_t>::max();

  /// Tells the journal from those before and after a reset. Zero stands for whichever there is.
  std::uint64_t origin = 0;
  std::uint64_t next = 0;

  bool operator==(const journal_mark&) const = default;
};

/// The body of an `events` call starts so. An optional key and a predicate or none follow.
struct journal_query {
  static constexpr bool travels_as_bytes = true;

  journal_mark from;
  /// The node that is to be nudged when there is more, if any.
  member_id watcher{};
};

/// Its result starts so. Each event follows with its number.
struct journal_page {
  /// Where the reader was, before the events that it has `lost`.
  journal_mark start;
  bool is_reset = false;
  std::uint64_t lost = 0;
  std::uint64_t end = 0;
  bool has_more = false;

  void serialize(auto& ar, unsigned) { ar & start & is_reset & lost & end & has_more; }
};

/// Which call this is. `floor` is the lowest number that its caller still waits for. What a primary
/// does of its own accord has no caller.
struct ticket {
  static constexpr bool travels_as_bytes = true;

  member_id caller{};
  /// When its caller was last let into the cluster.
  detail::epoch registration{};
  detail::call_number number{};
  detail::call_number floor{};

  bool has_caller() const noexcept { return caller != member_id{}; }
};

enum class verdict : std::uint8_t {
  done,   ///< The bytes are the result.
  kept,   ///< Done on the caller's own node, which has the result as a live object.
  failed, ///< The bytes are an error.
  later,  ///< Not admitted. The caller may send it again.
  parked, ///< Admitted, and to be answered by a later update. No caller is told this.
};

/// What became of a call. A bulk call goes on from `next`.
struct answer {
  wire::verdict verdict = verdict::done;
  detail::cursor next = detail::end_of_work;
  bytes_view bytes = {};

  void serialize(auto& ar, unsigned) { ar & verdict & next & bytes; }
};

/// From the caller to the primary.
struct request {
  detail::chain_id chain;
  detail::epoch epoch{};
  wire::ticket ticket;
  wire::work work;
  /// It is refused if the chain is shorter.
  std::uint16_t min_copies = 1;
  /// Whether its processor is offloaded, or its map has a backing store.
  bool is_slow = false;
  /// The receiver waits until it knows the maps that this version has.
  detail::epoch maps{};

  void serialize(auto& ar, unsigned) {
    ar & chain & epoch & ticket & work & min_copies & is_slow & maps;
  }
};

/// What a backup does with an update.
enum class action : std::uint8_t {
  pass,   ///< Nothing changed, and there is no payload. Passing it on confirms the read.
  run,    ///< Runs the processor, and compares the digest of its own outcome.
  store,  ///< Takes the values in the body, which is a `snapshot`.
  survey, ///< Runs the read, and adds its own result to the answer.
};

/// From the primary to each backup in turn.
struct update {
  detail::chain_id chain;
  detail::epoch epoch{};
  detail::sequence sequence{};
  wire::ticket ticket;
  wire::action action = action::pass;
  wire::work work;
  timestamp time;
  std::uint64_t seed = 0;
  std::uint64_t digest = 0;
  /// What the primary's member allows one journal.
  std::uint32_t journal_bytes = 0;
  wire::answer answer;
  /// Asks the tail for a `confirmation`.
  bool confirm = false;
  /// As in a request.
  detail::epoch maps{};

  void serialize(auto& ar, unsigned) {
    ar & chain & epoch & sequence & ticket & action & answer & confirm & maps;
    if (action != action::pass)
      ar & work & time & seed & digest & journal_bytes;
  }
};

/// From the tail to the caller. A primary that does not admit a call says so itself.
struct reply {
  detail::chain_id chain;
  detail::call_number number{};
  wire::answer answer;

  void serialize(auto& ar, unsigned) { ar & chain & number & answer; }
};

/// The reply to a request that is not admitted.
inline reply turned_away(const request& refused) {
  return {refused.chain, refused.ticket.number, {verdict::later, detail::end_of_work, {}}};
}

/// From the tail to the other copies: every copy holds the updates up to `sequence`.
struct confirmation {
  detail::chain_id chain;
  detail::epoch epoch{};
  detail::sequence sequence{};

  void serialize(auto& ar, unsigned) { ar & chain & epoch & sequence; }
};

/// From a backup to the copies before it: it cannot reproduce an update, and takes no more.
struct divergence {
  detail::chain_id chain;
  detail::epoch epoch{};
  member_id backup{};
  detail::type_id processor{};
  std::string cause;

  void serialize(auto& ar, unsigned) { ar & chain & epoch & backup & processor & cause; }
};

/// A piece of a serialized `snapshot`: from a copy to the next, which may lack something, or from
/// the primary to a member that is to become a copy.
struct transfer {
  detail::chain_id chain;
  detail::epoch epoch{};
  /// Rises with each snapshot that the sender sends in this epoch.
  std::uint64_t round = 0;
  std::uint64_t offset = 0;
  std::uint64_t total = 0;
  bytes_view bytes = {};
  /// As in a request.
  detail::epoch maps{};

  void serialize(auto& ar, unsigned) { ar & chain & epoch & round & offset & total & bytes & maps; }
};

/// From such a member to the primary: it holds that snapshot and all before it.
struct receipt {
  detail::chain_id chain;
  detail::epoch epoch{};
  std::uint64_t round = 0;
  member_id newcomer{};

  void serialize(auto& ar, unsigned) { ar & chain & epoch & round & newcomer; }
};

/// From a backup to the primary: its member is far past its memory limit, or no longer.
struct crowding {
  detail::chain_id chain;
  detail::epoch epoch{};
  member_id backup{};
  bool is_crowded = false;

  void serialize(auto& ar, unsigned) { ar & chain & epoch & backup & is_crowded; }
};

/// From a primary to a node that has read a journal to its end: there is more.
struct nudge {
  detail::chain_id chain;
  detail::map_id map{};
  /// So much that the node must not wait to read it.
  bool is_urgent = false;

  void serialize(auto& ar, unsigned) { ar & chain & map & is_urgent; }
};

} // namespace partita::wire
