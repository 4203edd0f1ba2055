#pragma once

// How messages lie in a stream. Each direction starts with the preamble. Then come frames: a
// 32-bit length, and that many bytes, which are one serialized `message`.

#include "partita/messages/archive/buffer.hpp"
#include "partita/messages/wire/calls.hpp"
#include "partita/messages/wire/jobs.hpp"
#include "partita/messages/wire/members.hpp"
#include "partita/messages/wire/visits.hpp"

#include <functional>
#include <variant>

namespace partita::wire {

/// The order is part of the protocol.
using message = std::variant<hello, rejection, ready, control, request, update, reply, confirmation,
                             divergence, transfer, receipt, watch_job, deploy_job, job_deployed,
                             start_job, abort_job, job_progress, job_closed, job_news, batch,
                             credit, crowding, nudge, steer_job, job_saved, inquiry, bulletin>;

/// Seven letters and the version of the protocol.
inline constexpr std::string_view preamble = "PARTITA\x05";

/// Appends one frame.
void write_frame(detail::buffer& out, const message& what);

/// Reads the payload of a frame, or throws. The message may point into `payload`.
void read_message(std::string_view payload, message& into);
message read_message(std::string_view payload);

/// Cuts a stream into the payloads of its frames. It keeps only a frame that has arrived in part,
/// so a length costs no memory until its bytes come.
class frame_reader {
public:
  static constexpr std::size_t most_at_once = 16;

  /// Gives `handle` the frames that `bytes` completes, several at once when they are trusted.
  /// Throws when they are not the protocol.
  void feed(std::string_view bytes,
            const std::function<void(std::span<const std::string_view>)>& handle);

  /// Lifts the limit on frames from what a greeting needs to `limits::frame_bytes`.
  void trust() noexcept { limit_ = limits::frame_bytes; }

  /// Whether the stream began as some version of the protocol does.
  bool is_from_partita() const noexcept { return greeted_ + 1 >= preamble.size(); }

  /// Whether an end of the stream would cut something short.
  bool is_midway() const noexcept {
    return !partial_.empty() || (greeted_ != 0 && greeted_ != preamble.size());
  }

private:
  void read_preamble(std::string_view& bytes);
  /// The bytes that the frame at the front of `bytes` needs, as far as they tell.
  std::size_t needed(std::string_view bytes) const;

  std::size_t greeted_ = 0;
  std::size_t limit_ = 4 * limits::kib;
  detail::buffer partial_;
};

} // namespace partita::wire
