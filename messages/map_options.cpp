#include "partita/messages/map_options.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/hash.hpp"

#include <fmt/format.h>

namespace partita::detail {

map_options checked(map_options options) {
  if (options.backups < 0 || options.min_copies < 1 || options.min_copies - 1 > options.backups)
    throw error{errc::invalid_argument,
                fmt::format("backups must be 0 or more, and min_copies 1 to one more than that; "
                            "they are {} and {}",
                            options.backups, options.min_copies)};
  if (options.life.count() < 0 || options.idle_limit.count() < 0)
    throw error{
        errc::invalid_argument,
        "life and idle_limit must be positive, or zero for none, and fit 64 bits of milliseconds"};
  if (options.journal != 0)
    check_range("journal", options.journal, limits::journal_events);
  check_range("journal_bytes", options.journal_bytes, limits::value_bytes);
  for (auto* count : {&options.backups, &options.min_copies})
    *count = std::min<int>(*count, limits::nodes);
  return options;
}

std::string describe(const map_options& options) {
  auto text = fmt::format("{} backup{}", options.backups, options.backups == 1 ? "" : "s");
  const auto mention = [&](std::string_view name, auto value, auto usual, std::string_view unit) {
    if (value != usual)
      text += fmt::format(" and {} {}{}", name, value, unit);
  };
  mention("min_copies", options.min_copies, 1, "");
  mention("life", options.life.count(), 0, " ms");
  mention("idle_limit", options.idle_limit.count(), 0, " ms");
  mention("journal", options.journal, 0U, "");
  mention("journal_bytes", options.journal_bytes, map_options{}.journal_bytes, "");
  mention("max_entries", options.max_entries, 0U, "");
  mention("max_bytes", options.max_bytes, 0U, "");
  if (options.eviction == eviction::least_frequent)
    text += " and eviction least_frequent";
  if (const auto& [type, bytes] = options.store; options.store)
    text += fmt::format(" and the backing store {:04x}",
                        hash_bytes(bytes, std::to_underlying(type)) >> 48U);
  return options.cache ? text + " as a cache" : text;
}

} // namespace partita::detail
