#include "partita/cluster/store/footprint.hpp"

#include "partita/cluster/store/map_home.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// How far a member may be past its limit while another partition is to evict.
constexpr double leeway = 1.125;

void swap_out(auto& rows, std::uint32_t number) {
  rows[number] = rows.back();
  rows.pop_back();
  if (4 * rows.size() < rows.capacity())
    rows.shrink_to_fit();
}

} // namespace

footprint::~footprint() {
  if (!is_counted())
    return;
  book({}, false);
  if (home_->evicts())
    home_->coldest[agenda_->partition] = map_home::no_rank;
}

void footprint::attach(map_home& home, agenda& told) noexcept {
  agenda_ = &told;
  if (home.has_limit() || home.member.bytes.is_limited())
    home_ = &home;
}

void footprint::admit(maybe_row number, std::size_t weight) {
  const auto growth = static_cast<std::int64_t>(weight) - (number ? weights_[*number] : 0);
  if (growth <= 0)
    return;
  if (home_->evicts()) {
    for (const auto* limit : {&home_->bytes, &home_->member.bytes})
      if (limit->is_limited() && std::cmp_greater(weight, limit->limit.load()))
        throw error{errc::memory_limit,
                    fmt::format("the entry takes {} bytes, and the member has room for {} in all",
                                weight, limit->limit.load())};
    owed_ += agenda_->is_crowded ? 1 : 0;
    return;
  }
  const auto before = booked_;
  book({before.entries + (number ? 0 : 1), before.bytes + growth}, true);
  const auto check = [&](const gauge& limit, std::string_view what) {
    if (limit.is_past())
      book(before, true), refuse(what, limit);
  };
  if (!number)
    check(home_->entries, "its share of the map's max_entries");
  check(home_->bytes, "its share of the map's max_bytes");
  // Caches make room, unless they are far behind with that.
  if (const auto& all = home_->member;
      all.bytes.used - all.evictable > all.bytes.limit || all.bytes.is_past(leeway))
    check(all.bytes, "its memory_limit");
}

void footprint::refuse(std::string_view what, const gauge& full) {
  throw error{errc::memory_limit,
              fmt::format("the write would take the member past {}, which is {}; remove entries, "
                          "raise the limit, or make the map a cache",
                          what, full.limit.load())};
}

void footprint::set(std::uint32_t number, std::size_t weight) {
  if (number == weights_.size()) {
    weights_.emplace_back();
    if (home_->evicts())
      ranks_.emplace_back();
    touch(number);
  }
  total_ += static_cast<std::int64_t>(weight) - weights_[number];
  weights_[number] = static_cast<std::uint32_t>(weight);
}

void footprint::touch(std::uint32_t number) noexcept {
  if (ranks_.empty())
    return;
  // Threads may lose each other's counts, which only makes ties.
  auto rank = home_->uses.load(relaxed) + 1;
  home_->uses.store(rank, relaxed);
  if (home_->options.eviction == eviction::least_frequent) {
    // Uses count from the last victim's, so that old fame fades. The latest use breaks ties.
    constexpr std::uint64_t greatest_lead = 255;
    const auto floor = home_->last_evicted.load(relaxed) >> 32U;
    const auto uses = std::clamp(ranks_[number] >> 32U, floor, floor + greatest_lead) + 1;
    rank = (uses << 32U) | static_cast<std::uint32_t>(rank);
  }
  ranks_[number] = rank;
}

void footprint::erase(std::uint32_t number) {
  total_ -= weights_[number];
  swap_out(weights_, number);
  if (!ranks_.empty())
    swap_out(ranks_, number);
}

void footprint::settle(std::size_t more) noexcept {
  const auto rows = std::ssize(weights_);
  const bool has_new_role = is_booked_as_primary_ != agenda_->is_primary;
  book({rows, total_ + rows * static_cast<std::int64_t>(more)}, agenda_->is_primary);
  agenda_->lacks_room |=
      agenda_->is_primary && home_->member.bytes.is_past() && home_->member.evictable != 0;
  if (!home_->evicts())
    return;
  if (ranks_.size() <= sample || has_new_role ||
      home_->coldest[agenda_->partition].load(relaxed) == map_home::no_rank)
    publish();
  if (is_overfull() && !std::ranges::contains(agenda_->overfull, home_->id))
    agenda_->overfull.push_back(home_->id);
}

bool footprint::is_overfull() const noexcept {
  return agenda_->is_primary && home_->evicts() &&
         (owed_ != 0 || home_->entries.is_past() || home_->bytes.is_past() ||
          (home_->member.bytes.is_past() && is_among_the_largest()));
}

bool footprint::is_among_the_largest() const {
  const auto twice_own = 2 * home_->bytes.used;
  if (twice_own >= home_->member.evictable || home_->member.bytes.is_past(leeway))
    return true;
  const auto largest = home_->member.largest_cache();
  return !largest || twice_own >= largest->bytes.used;
}

std::optional<partition_id> footprint::colder_partition() const noexcept {
  // The other may be busy, so it is not relied on for long.
  const bool is_urgent = owed_ != 0 || home_->entries.is_past(2) || home_->bytes.is_past(2) ||
                         home_->member.bytes.is_past(leeway);
  if (ranks_.size() > sample || (is_urgent && !ranks_.empty()))
    return std::nullopt;
  const auto other = home_->coldest_partition();
  const bool is_colder =
      home_->coldest[other].load(relaxed) < home_->coldest[agenda_->partition].load(relaxed);
  return is_colder ? std::optional{other} : std::nullopt;
}

maybe_row footprint::take_victim() noexcept {
  owed_ -= std::min<std::size_t>(owed_, 1);
  if (ranks_.empty())
    return {};
  const auto victim = coldest_row();
  if (ranks_[victim] > home_->last_evicted.load(relaxed))
    home_->last_evicted.store(ranks_[victim], relaxed);
  if (ranks_.size() > sample) // what is left is about as cold
    home_->coldest[agenda_->partition].store(home_->last_evicted.load(relaxed) + 1, relaxed);
  return victim;
}

void footprint::book(amounts now, bool as_primary) noexcept {
  const auto add = [](gauge& to, std::int64_t amount) {
    if (amount != 0)
      to.used += amount;
  };
  const auto was = std::exchange(booked_, now);
  add(home_->member.bytes, now.bytes - was.bytes);
  const auto before = std::exchange(is_booked_as_primary_, as_primary) ? was : amounts{};
  const auto after = as_primary ? now : amounts{};
  add(home_->entries, after.entries - before.entries);
  add(home_->bytes, after.bytes - before.bytes);
  if (home_->evicts() && after.bytes != before.bytes)
    home_->member.evictable += after.bytes - before.bytes;
}

std::uint32_t footprint::coldest_row() noexcept {
  const auto size = ranks_.size();
  std::size_t coldest = 0;
  for (std::size_t i = 0; i < std::min(size, sample); ++i) {
    const auto other = size <= sample ? i : dice_.roll() % size;
    if (i == 0 || ranks_[other] < ranks_[coldest])
      coldest = other;
  }
  return static_cast<std::uint32_t>(coldest);
}

void footprint::publish() noexcept {
  const bool has_none = ranks_.empty() || !agenda_->is_primary;
  home_->coldest[agenda_->partition].store(has_none ? map_home::no_rank : ranks_[coldest_row()],
                                           relaxed);
}

} // namespace partita::detail
