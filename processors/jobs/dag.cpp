#include "partita/processors/jobs/dag.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace partita {
namespace detail {

wire::parcel pack_rule(const placement_rule& rule) {
  return pack<meta_adapter<placement_rule>>(rule);
}

std::uint32_t checked_parallelism(std::size_t count) {
  check_range("local parallelism", count, limits::job_processors);
  return static_cast<std::uint32_t>(count);
}

void placement_rule::init(const meta_context& context) {
  if (exactly_one && context.local_parallelism() != 1)
    throw error{errc::invalid_argument,
                fmt::format("force_total_parallelism_one allows no local parallelism of {}",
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

} // namespace detail

std::shared_ptr<wire::vertex> dag::add(std::string name, wire::parcel meta) {
  detail::check_name("vertex", name);
  if (std::ranges::any_of(vertices_, [&](const auto& other) { return other->name == name; }))
    throw error{errc::invalid_argument,
                fmt::format("the graph already has a vertex {}", detail::in_quotes(name))};
  return vertices_.emplace_back(
      std::make_shared<wire::vertex>(wire::vertex{std::move(name), std::move(meta), std::nullopt}));
}

} // namespace partita
