#pragma once

#include "partita/actors/calls/map_core.hpp"
#include "partita/processors/event.hpp"

namespace partita::detail {

/// One reader's way through the journals of a map. Any thread may call.
///
/// It has one call or one undelivered page for each partition, so a slow reader holds nobody up and
/// takes little memory. It reads a partition again when it is nudged, and after every fault that
/// may have lost a nudge.
class feed : public std::enable_shared_from_this<feed> {
public:
  struct setup {
    map_core map;
    /// An optional key, and a predicate or none.
    std::string sieve;
    /// One for each partition.
    std::vector<wire::journal_mark> marks;
    std::optional<partition_id> only;
  };

  /// An event as a journal keeps it, or else a gap.
  struct sighting {
    partition_id partition;
    std::string_view bytes = {};
    event_kind gap = event_kind::lost;
    std::uint64_t lost = 0;
  };
  using handler = std::function<void(const sighting&)>;
  /// Gives the executor of the next delivery. It is called on that of the one before.
  using venue = std::function<std::shared_ptr<executor>()>;

  explicit feed(setup given);

  /// Reads each partition until it gives something or ends. When `started` has ended, `deliver` has
  /// what they gave.
  void start();
  /// How many events and gaps that is.
  std::size_t undelivered() const;
  /// What `on_event` throws passes through.
  void deliver(const handler& on_event);

  /// Goes on until it is closed. What `on_event` throws is logged.
  void follow(venue where, handler on_event);

  /// Waits for a delivery on another thread. None begins after that.
  void stop();
  void close(std::optional<error> why);

  /// Past all that has been handed out.
  std::vector<wire::journal_mark> marks() const;

  void on_nudge(partition_id partition, bool is_urgent);
  /// The same at the next tick.
  void put_off(partition_id partition);
  void tick();

  const map_core& map() const noexcept { return setup_.map; }

  /// They end when every partition has answered once, and when it is closed.
  const std::shared_ptr<promised<void>> started = std::make_shared<promised<void>>();
  const std::shared_ptr<promised<void>> ended = std::make_shared<promised<void>>();

private:
  struct reading {
    bool is_busy = false;
    bool is_first = true;
    bool has_news = false;
    bool is_urgent = false;
    bool is_put_off = false;
    instant last{};
  };

  struct page {
    partition_id partition;
    std::string bytes;
  };

  bool is_wanted(partition_id partition) const noexcept {
    return partition < readings_.size() && setup_.only.value_or(partition) == partition;
  }
  /// Reads the partition if that is due. It releases `lock`.
  void consider(partition_id partition, std::unique_lock<std::mutex> lock,
                bool is_its_turn = false);
  void wait_for_tick(partition_id partition);
  void on_answer(partition_id partition, std::optional<error> failure, std::string bytes);
  /// Calls `visit` with the mark past each sighting and that, and last with the end and null.
  static void walk(const page& whole, const auto& visit);
  void deliver(const page& whole, const handler& on_event);
  void await_pages();

  setup setup_;
  venue venue_;
  handler on_event_;
  bool follows_ = false;

  std::recursive_mutex delivery_;
  std::atomic<bool> is_closed_{false};

  mutable std::mutex mutex_;
  std::vector<reading> readings_;
  /// The partitions that have never answered.
  std::size_t unanswered_;
  std::deque<partition_id> put_off_;
  std::vector<page> pages_;
  /// It is completed when there are pages.
  std::shared_ptr<promised<void>> bell_;
};

} // namespace partita::detail
