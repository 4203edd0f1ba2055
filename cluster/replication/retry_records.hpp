#pragma once

#include "partita/messages/wire/calls.hpp"

#include <vector>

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
  wire::answer recall(const wire::ticket& ticket);

  /// The number of answers kept.
  std::size_t size() const noexcept;

private:
  struct record {
    wire::verdict verdict;
    cursor next;
    std::string bytes;
  };

  /// The answers to the calls from `floor` on, with no gap, follow `dropped` spent ones.
  struct caller {
    member_id id{};
    call_number floor{};
    std::size_t dropped = 0;
    std::vector<record> records;

    std::size_t kept() const noexcept { return records.size() - dropped; }
    void raise_floor(call_number to);
  };

  caller& find(member_id id);

  std::vector<caller> callers_;
};

} // namespace partita::detail
