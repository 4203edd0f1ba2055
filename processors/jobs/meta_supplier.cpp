#include "partita/processors/jobs/meta_supplier.hpp"

#include <fmt/format.h>

namespace partita::detail {

wire::parcel pack_rule(const placement_rule& rule) {
  return pack<meta_adapter<placement_rule>>(rule);
}

void placement_rule::init(const meta_context& context) {
  if (exactly_one && context.local_parallelism() != 1)
    throw error{
        errc::invalid_argument,
        fmt::format("it runs once, as with force_total_parallelism_one, and allows no local "
                    "parallelism of {}",
                    context.local_parallelism())};
  const auto& table = context.table();
  if (std::holds_alternative<anywhere>(where)) {
    chosen = context.members()[context.random() % context.members().size()].id;
  } else if (const auto* key = std::get_if<key_hash>(&where)) {
    chosen = table.primary_of(key->partition(table.size())).id;
  } else if (const auto* named = std::get_if<member>(&where)) {
    if (table.find(named->id) == nullptr)
      throw error{errc::invalid_argument, to_string(*named) + " is not in this cluster"};
    chosen = named->id;
  }
}

std::function<std::optional<wire::parcel>(const member&)>
placement_rule::get(std::span<const member> /*members*/) const {
  return [this](const member& who) {
    return !chosen || who.id == *chosen ? std::optional{supplier} : std::nullopt;
  };
}

} // namespace partita::detail
