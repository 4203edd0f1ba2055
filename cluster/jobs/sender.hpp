#pragma once

#include "partita/cluster/jobs/layout.hpp"
#include "partita/cluster/post.hpp"
#include "partita/processors/jobs/edge_writer.hpp"

namespace partita::detail {

/// Sends one producer's batches along one edge, as far as each consumer's credit goes. A batch that
/// has to wait ends the turn.
class sender final : public lanes {
public:
  struct setup {
    const run_layout& layout;
    std::uint32_t edge;
    std::uint32_t producer;
    post& out;
    turn_state& turn;
    commons& account;
  };

  explicit sender(const setup& given)
      : sender(given, given.layout.route_of(given.layout.plan.edges[given.edge], given.producer)) {}

  void on(const wire::credit& credit);

  /// Sends the open batches of the consumers that have nothing else of this producer's.
  void feed_the_idle();
  /// It goes with each consumer's next batch, in place of any that has not gone yet.
  void set_watermark(wire::watermark mark);
  void send_barrier(std::uint64_t snapshot);
  /// Sends each consumer its last batch.
  void finish();

  bool is_backed_up() const noexcept { return waiting_ != 0; }
  /// Whether every batch has been taken.
  bool is_drained() const noexcept { return untaken_ == 0; }

private:
  struct consumer {
    member_id host{};
    wire::channel channel;
    /// Sent, and not yet taken.
    std::size_t under_way = 0;
    std::list<wire::message> backlog = {};
  };

  sender(const setup& given, run_layout::route way);

  void seal(std::size_t number) override { send(number, false); }
  void send(std::size_t number, bool is_last, std::uint64_t barrier = 0);

  const wire::run_id run_;
  post& out_;
  turn_state& turn_;
  commons& account_;
  const std::vector<std::vector<std::uint32_t>> by_lane_;
  std::map<std::uint32_t, consumer> consumers_;
  /// By lane.
  std::vector<std::optional<wire::watermark>> unsent_marks_{by_lane_.size()};
  std::size_t waiting_ = 0;
  std::size_t untaken_ = 0;
};

} // namespace partita::detail
