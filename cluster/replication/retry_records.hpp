#pragma once

#include "partita/messages/wire/calls.hpp"

#include <deque>
#include <map>

namespace partita::detail {

/// The answers that each caller may still ask for again. Every copy of a chain keeps the same ones.
class retry_records {
public:
  enum class standing : std::uint8_t {
    next,     ///< The call whose turn it is.
    repeated, ///< It has an answer already.
    early,    ///< An earlier call has not arrived.
    stale,    ///< Its caller has given it up.
  };

  /// Drops what lies below the ticket's floor, and says where the call stands.
  standing admit(const wire::ticket& ticket);

  /// Keeps the answer of a call that is `next`.
  void keep(const wire::ticket& ticket, const wire::answer& answer);

  /// The answer of a call that is `repeated`. It is valid until the next `admit`.
  wire::answer recall(const wire::ticket& ticket) const;

  /// The number of answers kept.
  std::size_t size() const noexcept;

private:
  struct record {
    wire::verdict verdict;
    cursor next;
    std::string bytes;
  };

  /// The answers to the calls from `floor` on, with no gap.
  struct caller {
    call_number floor{};
    std::deque<record> records;
  };

  std::map<member_id, caller> callers_;
};

} // namespace partita::detail
