#pragma once

#include <cstddef>

/// The fixed bounds of the grid. docs/promises.md says what happens past each.
namespace partita::limits {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

/// A serialized key.
inline constexpr std::size_t key_bytes = 64 * kib;
/// A serialized value, result, job or item, or a processor with all that it carries.
inline constexpr std::size_t value_bytes = 16 * mib;
/// Objects inside objects, in anything that is serialized.
inline constexpr std::size_t nesting = 1000;
/// The name of a cluster, a map or a vertex.
inline constexpr std::size_t name_bytes = 255;
/// The text of an error. Longer text is cut.
inline constexpr std::size_t error_bytes = 4 * kib;
/// Maps in a cluster.
inline constexpr std::size_t maps = 4096;
/// Members, witnesses and clients in a cluster, and those of them that vote.
inline constexpr std::size_t nodes = 512;
inline constexpr std::size_t voters = 5;
/// Partitions in a cluster.
inline constexpr std::size_t partitions = 16'384;

/// A serialized backing store, which every version of the cluster map carries.
inline constexpr std::size_t backing_bytes = 4 * kib;
/// Events in one partition's journal.
inline constexpr std::size_t journal_events = 1'000'000;
/// Other entries that one run of a processor reaches for.
inline constexpr std::size_t neighbors = 4096;

/// Entries that a bulk call visits before other calls get their turn.
inline constexpr std::size_t slice_entries = 4096;
/// The same for one that leaves the partition's turn, and keeps their keys meanwhile.
inline constexpr std::size_t offloaded_entries = 256;
/// Bytes after which a slice of a bulk call, a repair or a job's output ends.
inline constexpr std::size_t slice_bytes = 1 * mib;

/// Chains of one family that a member takes in at once, and the bytes of each that are under way.
inline constexpr std::size_t moves = 64;
inline constexpr std::size_t move_bytes = 64 * kib;
/// The most that are sent while the chain stands still, unless it changes faster than it is copied.
inline constexpr std::size_t last_move_bytes = 4 * kib;

/// Bytes of keys and processors in one node's unfinished calls.
inline constexpr std::size_t bytes_in_flight = 64 * mib;
/// Calls, and their bytes, that wait in the mailbox of one partition.
inline constexpr std::size_t mailbox_calls = 32'768;
inline constexpr std::size_t mailbox_bytes = 64 * mib;
/// Calls, and their bytes, that are offloaded in one chain or wait for one that is.
inline constexpr std::size_t parked_calls = 16'384;
inline constexpr std::size_t parked_bytes = 64 * mib;
/// Updates, and their bytes, that a primary has sent and the last backup has not confirmed.
inline constexpr std::size_t window_updates = 32'768;
inline constexpr std::size_t window_bytes = 32 * mib;

/// One frame between members.
inline constexpr std::size_t frame_bytes = 64 * mib;
/// Unsent bytes on a link past which it takes no new calls.
inline constexpr std::size_t link_busy_bytes = 32 * mib;
/// Unsent bytes on a link past which it is closed.
inline constexpr std::size_t link_backlog_bytes = 1024 * mib;
/// Connections that have not yet said who they are.
inline constexpr std::size_t strangers = 64;
/// What one of them may send, and the lines that all of them may add to the log in a minute.
inline constexpr std::size_t stranger_bytes = 32 * kib;
inline constexpr std::size_t stranger_warnings = 60;
/// A file of settings, or one with a secret.
inline constexpr std::size_t settings_bytes = 1 * mib;

/// Unfinished jobs of one submitter.
inline constexpr std::size_t jobs = 1024;
/// Jobs that are over, whose reports the cluster keeps.
inline constexpr std::size_t job_history = 1024;
/// Vertices of one job, and its edges.
inline constexpr std::size_t vertices = 1024;
inline constexpr std::size_t edges = 4096;
/// Batches from one processor to another that have not been taken.
inline constexpr std::size_t channel_batches = 4;
/// Processors of one job on one member.
inline constexpr std::size_t job_processors = 1024;
/// Inputs of a replayable source.
inline constexpr std::size_t stream_inputs = 65'536;
/// Items that a feeder holds before its pushes wait. At twice that it fails its job.
inline constexpr std::size_t fed_items = 4096;
/// The serialized items that one job sends to its submitter.
inline constexpr std::size_t job_output_bytes = 256 * mib;

} // namespace partita::limits
