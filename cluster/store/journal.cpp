#include "partita/cluster/store/journal.hpp"

#include "partita/cluster/post.hpp"
#include "partita/cluster/store/map_home.hpp"

namespace partita::detail {

const store_type& journal::type() {
  return registered<journal>::get();
}

std::unique_ptr<store_type> journal::describe() {
  return describe_store<journal, std::uint64_t, std::string>("journal");
}

journal::journal() = default;

journal::~journal() {
  book(0);
}

void journal::attach(std::shared_ptr<map_home> home, chain_id chain, epoch born, post& out) {
  home_ = std::move(home);
  chain_ = chain;
  origin_ = mix(std::to_underlying(home_->id) + std::to_underlying(born)) | 1U;
  out_ = &out;
}

buffer& journal::begin(position place) {
  begun_.emplace_back(place, written_.size());
  return written_;
}

void journal::commit(execution& run) {
  if (begun_.empty())
    return;
  most_bytes_ = std::min<std::size_t>(home_->options.journal_bytes, run.stamp.journal_bytes());
  if (begun_.size() == 1) {
    append(written_.view());
  } else {
    std::vector<std::pair<position, std::string_view>> sorted(begun_.size());
    auto rest = written_.view();
    for (auto i = begun_.size(); i-- != 0; rest = rest.substr(0, begun_[i].second))
      sorted[i] = {begun_[i].first, rest.substr(begun_[i].second)};
    std::ranges::sort(sorted);
    for (const auto& each : sorted)
      append(each.second);
  }
  for (auto number = head() - std::min(begun_.size(), size()); number != head(); ++number)
    run.note(journal_of(home_->id), static_cast<position>(number));
  run.written += written_.size();
  book(taken());
  if (!watchers_.empty())
    nudge(begun_.size(), written_.size());
  written_.reset(4 * limits::kib);
  begun_.clear();
}

void journal::read(const wire::journal_query& query, const sieve& wants, buffer& out) {
  constexpr std::size_t most_bytes = 128 * limits::kib;
  wire::journal_page page{.start = {origin_, query.from.next}};
  if (query.from.origin != 0 && query.from.origin != origin_)
    page = {.start = {origin_, 0}, .is_reset = true};
  page.start.next = std::min(page.start.next, head());
  page.lost = first_ - std::min(first_, page.start.next);
  page.end = page.start.next + page.lost;

  buffer events;
  for (const auto last = std::min(head(), page.end + limits::slice_entries);
       page.end < last && events.size() < most_bytes; ++page.end)
    if (const auto& event = events_[page.end - first_]; !wants || wants(event))
      oarchive{events} << page.end << bytes_view{event};
  page.has_more = page.end != head();
  oarchive{out} << page;
  out.append(events.view());

  if (query.watcher == member_id{})
    return;
  const auto known = std::ranges::find(watchers_, query.watcher, &watcher::who);
  (known != watchers_.end() ? *known : watchers_.emplace_back()) = {query.watcher};
}

std::map<std::string, std::string> journal::contents() const {
  // Equal values may have other bytes, but no other number of them.
  std::map<std::string, std::string> all;
  for (auto number = first_; const auto& event : events_)
    all.emplace(to_bytes(number++),
                to_bytes(event.substr(0, 1 + sizeof(timestamp)) + std::to_string(event.size())));
  return all;
}

void journal::save(position place, buffer& out) const {
  const position offset = place - static_cast<position>(first_);
  oarchive{out} << first_ << place
                << bytes_view{offset < size() ? events_[offset] : std::string_view{}};
}

cursor journal::save_from(cursor /*from*/, std::size_t /*bytes*/, buffer& out) const {
  // All at once, as positions wrap around.
  for (auto number = first_; number != head(); ++number)
    save(static_cast<position>(number), out);
  return end_of_work;
}

std::vector<position> journal::load(std::string_view values) {
  std::vector<position> places;
  for (iarchive in{values}; !in.at_end();) {
    const auto first = in.read<std::uint64_t>();
    const auto place = places.emplace_back(in.read<position>());
    const auto event = in.read<bytes_view>().bytes;
    while (first_ < first && !events_.empty())
      drop_first();
    first_ = std::max(first_, first);
    const position offset = place - static_cast<position>(first_);
    if (event.empty() || offset >= home_->options.journal)
      continue;
    events_.resize(std::max<std::size_t>(size(), offset + 1));
    bytes_ += event.size() - events_[offset].size();
    events_[offset] = event;
  }
  book(taken());
  return places;
}

void journal::append(std::string_view event) {
  const auto& options = home_->options;
  std::string spare;
  while (!events_.empty() && (size() >= options.journal || taken() + event.size() > most_bytes_))
    spare = drop_first();
  if (spare.capacity() < event.size() || spare.capacity() > event.size() + event.size() / 4)
    std::string{}.swap(spare);
  bytes_ += events_.emplace_back(std::move(spare.assign(event))).size();
}

std::string journal::drop_first() {
  auto dropped = std::move(events_.front());
  bytes_ -= dropped.size();
  events_.pop_front();
  ++first_;
  return dropped;
}

void journal::nudge(std::size_t events, std::size_t bytes) {
  constexpr std::size_t large_batch = 512;
  const auto& options = home_->options;
  std::erase_if(watchers_, [&](watcher& each) {
    const bool is_first = each.events == 0;
    each.events += events;
    each.bytes += bytes;
    const bool is_urgent = each.events >= std::min(large_batch, options.journal / 4) ||
                           each.bytes + each.events * sizeof(std::string) >= most_bytes_ / 4;
    if (is_first || is_urgent)
      out_->send(each.who, wire::nudge{chain_, home_->id, is_urgent});
    return is_urgent;
  });
}

void journal::book(std::size_t bytes) noexcept {
  if (home_ && home_->member.bytes.is_limited())
    home_->member.bytes.used += static_cast<std::int64_t>(bytes - std::exchange(booked_, bytes));
}

} // namespace partita::detail
