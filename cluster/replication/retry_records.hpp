#pragma once

#include "partita/messages/cluster_map.hpp"
#include "partita/messages/wire/calls.hpp"

#include <utility>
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

  /// Whether it has had a call under the ticket's registration.
  bool knows(const wire::ticket& ticket) const noexcept;

  /// Drops what lies below the ticket's floor, and says where the call stands.
  standing admit(const wire::ticket& ticket);

  /// Keeps the answer of a call that is `next`, or that has been parked. Any other stays as it is.
  void keep(const wire::ticket& ticket, const wire::answer& answer);

  /// The answer of a call that is `repeated`. It is valid until the next `admit`.
  wire::answer recall(const wire::ticket& ticket);

  /// The number of answers kept.
  std::size_t size() const noexcept;

  /// Calls `visit` with the ticket and the answer of each.
  void for_each(const auto& visit) const {
    for (const auto& from : callers_) {
      wire::ticket ticket{from.id, from.registration, from.floor, from.floor};
      for (const auto& kept : std::span{from.records}.subspan(from.dropped)) {
        visit(ticket, kept.answer());
        ticket.number = successor(ticket.number);
      }
    }
  }

  void for_each_parked(const auto& visit) const {
    for_each([&](const wire::ticket& ticket, const wire::answer& answer) {
      if (answer.verdict == wire::verdict::parked)
        visit(ticket);
    });
  }

  /// Forgets the callers that have been voted out, whose calls are refused from then on.
  void drop_closed(const cluster_map& map);

  void serialize(auto& ar, unsigned) { ar & callers_; }

private:
  struct record {
    wire::verdict verdict{};
    cursor next = 0;
    std::string bytes;

    wire::answer answer() const noexcept { return {verdict, next, {bytes}}; }
    void serialize(auto& ar, unsigned) { ar & verdict & next & bytes; }
  };

  /// The answers to the calls from `floor` on, with no gap, follow `dropped` spent ones.
  struct caller {
    member_id id{};
    epoch registration{};
    call_number floor{};
    std::size_t dropped = 0;
    std::vector<record> records;

    std::size_t kept() const noexcept { return records.size() - dropped; }
    bool has(const wire::ticket& ticket) const noexcept {
      return id == ticket.caller && registration == ticket.registration;
    }
    void raise_floor(call_number to);
    void serialize(auto& ar, unsigned) { ar & id & registration & floor & dropped & records; }
  };

  caller& find(const wire::ticket& ticket);

  std::vector<caller> callers_;
};

} // namespace partita::detail
