#pragma once

#include "partita/actors/calls/map_core.hpp"

#include <deque>

namespace partita::detail {

/// Scans a map a few slices at a time, and only when its reader wants more.
class pager : public std::enable_shared_from_this<pager> {
public:
  pager(map_core map, const processor_type& processor, std::string body);
  virtual ~pager() = default;

  const map_core& map() const noexcept { return map_; }

protected:
  /// Throws `invalid_argument` unless the page before has been delivered.
  void begin_page();
  void end_page() noexcept { is_filling_ = false; }
  /// A slice that only reads can be asked for again, so its failure is told just once.
  bool is_failure_final() const noexcept { return !processor_.style.read_only; }
  /// Ends with `deliver`, on any thread.
  void fill_page();

  virtual bool is_page_full() const noexcept = 0;
  /// May throw.
  virtual void read_item(iarchive& in) = 0;
  virtual void deliver(std::optional<error> failure) noexcept = 0;

private:
  using place = std::pair<partition_id, cursor>;

  void read_fetched();
  void fetch();
  void on_answer(place asked, std::optional<error> failure, slice answer);

  map_core map_;
  const processor_type& processor_;
  std::string body_;
  std::atomic<bool> is_filling_{false};

  /// Guards the rest while calls are out.
  std::mutex mutex_;
  std::size_t unanswered_ = 0;
  std::vector<place> unread_;
  std::deque<std::string> fetched_;
  std::size_t offset_ = 0;
  std::optional<error> failure_;
};

} // namespace partita::detail
