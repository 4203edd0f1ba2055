#include "partita/actors/queries/pager.hpp"

namespace partita::detail {

pager::pager(map_core map, const processor_type& processor, std::string body)
    : map_(std::move(map)), processor_(processor), body_(std::move(body)) {
  for (auto partition = static_cast<partition_id>(map_.partitions()); partition-- != 0;)
    unread_.emplace_back(partition, 0);
}

void pager::begin_page() {
  if (is_filling_.exchange(true))
    throw error{errc::invalid_argument, "the page before has not come yet; ask for one at a time"};
}

void pager::fill_page() {
  read_fetched();
  if (!is_page_full() && !failure_ && !unread_.empty())
    return fetch();
  std::optional<error> failure;
  if (failure_ && !is_page_full())
    failure = is_failure_final() ? failure_ : std::exchange(failure_, std::nullopt);
  const auto self = shared_from_this();
  deliver(std::move(failure));
}

void pager::read_fetched() try {
  while (!fetched_.empty() && !is_page_full()) {
    iarchive in{std::string_view{fetched_.front()}.substr(offset_)};
    for (; !in.at_end() && !is_page_full(); offset_ = fetched_.front().size() - in.rest().size())
      read_item(in);
    if (in.at_end()) {
      fetched_.pop_front();
      offset_ = 0;
    }
  }
} catch (...) {
  failure_ = current_error(errc::serialization_failed).within("reading the result");
}

void pager::fetch() {
  constexpr std::size_t most_slices = 16;
  const auto count = std::min(most_slices, unread_.size());
  const std::vector<place> asked(unread_.end() - static_cast<std::ptrdiff_t>(count), unread_.end());
  unread_.resize(unread_.size() - count);
  unanswered_ = count;
  for (const auto& each : asked)
    map_.submit({std::nullopt, each.first, wire::shape::scan, &processor_, each.second, body_,
                 [self = shared_from_this(), each](std::optional<error> failure, slice answer) {
                   self->on_answer(each, std::move(failure), std::move(answer));
                 }});
}

void pager::on_answer(place asked, std::optional<error> failure, slice answer) {
  std::unique_lock lock{mutex_};
  if (failure) {
    failure_ = failure->with(is_failure_final() ? outcome::unknown : outcome::not_applied);
    unread_.push_back(asked);
  } else {
    fetched_.push_back(std::move(answer.bytes));
    if (answer.next != end_of_work)
      unread_.emplace_back(asked.first, answer.next);
  }
  if (--unanswered_ != 0)
    return;
  lock.unlock();
  fill_page();
}

} // namespace partita::detail
