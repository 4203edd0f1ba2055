#pragma once

#include "partita/cluster/store/store.hpp"

#include <deque>
#include <functional>

namespace partita::detail {

class map_home;
class post;

/// The latest events of one map in one partition. They are numbered from 0, and an event's position
/// is the low half of its number.
///
/// Every copy writes the same ones. A reader's call passes down the chain as any read does, so it
/// is given only what is committed.
class journal final : public store {
public:
  /// Whether a reader wants an event.
  using sieve = std::function<bool(std::string_view)>;

  static const store_type& type();
  static std::unique_ptr<store_type> describe();

  journal();
  journal(const journal&) = delete;
  journal& operator=(const journal&) = delete;
  ~journal() override;

  void attach(std::shared_ptr<map_home> home, chain_id chain, epoch born, post& out);

  /// Where the next event is to be written.
  buffer& begin(position place);

  /// Numbers those that have been begun, in an order that does not depend on the copy.
  void commit(execution& run);

  wire::journal_mark end() const noexcept { return {origin_, head()}; }

  /// Writes a `wire::journal_page` and its events. An empty `wants` passes all.
  void read(const wire::journal_query& query, const sieve& wants, buffer& out);

  std::size_t size() const noexcept override { return events_.size(); }
  std::map<std::string, std::string> contents() const override;
  void save(position place, buffer& out) const override;
  cursor save_from(cursor from, std::size_t bytes, buffer& out) const override;
  std::vector<position> load(std::string_view values) override;

private:
  /// A node that has read all that there was, and what has come since.
  struct watcher {
    member_id who;
    std::size_t events = 0;
    std::size_t bytes = 0;
  };

  std::uint64_t head() const noexcept { return first_ + events_.size(); }
  std::size_t taken() const noexcept { return bytes_ + size() * sizeof(std::string); }
  void append(std::string_view event);
  std::string drop_first();
  void nudge(std::size_t events, std::size_t bytes);
  void book(std::size_t bytes) noexcept;

  std::shared_ptr<map_home> home_;
  chain_id chain_;
  std::uint64_t origin_ = 0;
  post* out_ = nullptr;

  std::uint64_t first_ = 0;
  std::deque<std::string> events_;
  std::size_t bytes_ = 0;
  std::size_t most_bytes_ = 0;
  std::size_t booked_ = 0;

  buffer written_;
  std::vector<std::pair<position, std::size_t>> begun_;
  /// Only a primary has any. They read again after a fault, and so come to the next one.
  std::vector<watcher> watchers_;
};

} // namespace partita::detail
