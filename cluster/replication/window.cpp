#include "partita/cluster/replication/window.hpp"

#include "partita/messages/limits.hpp"

#include <algorithm>

namespace partita::detail {
namespace {

// Callers hear from the tail, so a confirmation only frees memory and can be rare.
constexpr std::size_t updates_per_confirmation = 512;
constexpr std::size_t bytes_per_confirmation = 32 * limits::kib;

} // namespace

bool window::is_full() const noexcept {
  return steps_between(confirmed_.number, sent_.number) >= limits::window_updates ||
         sent_.bytes - confirmed_.bytes >= limits::window_bytes;
}

bool window::add(sequence number, std::size_t bytes, map_id map,
                 std::span<const position> changed) {
  if (!changed.empty())
    changes_.push_back({number, map, changed.size()});
  places_.insert(places_.end(), changed.begin(), changed.end());
  sent_ = {number, sent_.bytes + bytes + changed.size() * sizeof(change)};
  const auto last = asked_.empty() ? confirmed_ : asked_.back();
  const bool ask = steps_between(last.number, number) >= updates_per_confirmation ||
                   sent_.bytes - last.bytes >= bytes_per_confirmation;
  if (ask)
    asked_.push_back(sent_);
  return ask;
}

sequence window::mark_asked() {
  if (asked_.empty() || asked_.back().number != sent_.number)
    asked_.push_back(sent_);
  return sent_.number;
}

void window::confirm(sequence number) {
  if (number >= sent_.number) {
    *this = window{sent_.number};
    return;
  }
  const auto later = std::ranges::upper_bound(asked_, number, {}, &mark::number);
  if (later != asked_.begin())
    confirmed_ = *std::prev(later);
  asked_.erase(asked_.begin(), later);
  auto kept = changes_.begin();
  auto first_place = places_.begin();
  for (; kept != changes_.end() && kept->number <= number; ++kept)
    first_place += static_cast<std::ptrdiff_t>(kept->count);
  changes_.erase(changes_.begin(), kept);
  places_ = std::vector(first_place, places_.end()); // a scan makes it large
}

std::vector<std::pair<map_id, position>> window::changes() const {
  std::vector<std::pair<map_id, position>> found;
  auto place = places_.begin();
  for (const auto& changed : changes_)
    for (auto count = changed.count; count != 0; --count, ++place)
      found.emplace_back(changed.map, *place);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

} // namespace partita::detail
