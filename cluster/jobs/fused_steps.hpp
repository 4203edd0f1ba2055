#pragma once

#include "partita/cluster/jobs/intake.hpp"
#include "partita/cluster/jobs/opened.hpp"
#include "partita/cluster/jobs/sender.hpp"
#include "partita/cluster/jobs/state_keeper.hpp"
#include "partita/cluster/jobs/stream_pilot.hpp"

namespace partita::detail {

/// Which task of which run. It goes by its first vertex, and the global index of its processors.
struct task_id {
  wire::run_id run;
  std::uint32_t vertex = 0;
  std::uint32_t index = 0;

  auto operator<=>(const task_id&) const = default;
};

/// All that it takes to run one task.
struct task_plan {
  struct part {
    std::shared_ptr<const detail::share> share;
    supplier_context context;
    std::unique_ptr<processor_step> processor;
  };

  task_id id;
  std::shared_ptr<const run_layout> layout;
  std::shared_ptr<detail::commons> commons;
  /// One for each of the task's vertices, in their order.
  std::vector<part> parts;
};

/// The processors of one task, wired to each other and to their edges. It calls their functions in
/// the right order, and knows which was running when one throws.
class fused_steps {
public:
  fused_steps(const job_site& site, task_plan plan);

  /// `begin_call` is told of each call that a processor waits for, and `begin_store` of each that
  /// only a snapshot does.
  void init(std::function<call_report()> begin_call, std::function<call_report()> begin_store);

  void on(wire::batch batch);
  void on(const wire::credit& credit);
  void on(const wire::steer_job& order);

  /// Null unless the task is in a stream.
  stream_pilot* pilot() noexcept { return stream_ ? &stream_->pilot : nullptr; }
  /// The snapshot whose barrier has passed all processors since this was last asked, if one has.
  std::optional<wire::job_saved> take_saved() noexcept {
    return std::exchange(saved_, std::nullopt);
  }

  /// Whether a turn would do anything.
  bool has_work() const;
  /// Works until it has pushed so many items, or has to wait. True if it used them up.
  bool take_turn(std::int64_t budget);
  void end_turn() noexcept {
    turn_.end();
    ++calls_;
  }

  /// Whether all are complete, and all their items have been taken.
  bool is_done() const;

  /// The exception being handled, with the vertex and the function that threw it.
  error describe_failure() const;

  /// What that throws becomes the `failure`, unless there is one.
  void close(std::optional<error>& failure);

private:
  struct stage {
    task_plan::part part;
    /// Valid until it is closed.
    processor_step* step;
    std::optional<opened<processor_step, processor_context>> open = {};
    /// For each input, its edges that have not ended.
    std::map<std::uint32_t, std::size_t> open_edges = {};
    std::vector<std::uint32_t> edges_out = {};
    wire::tally reported = {};
    bool is_completing = false;
  };

  /// What a stage has to do before it reads on.
  struct duty {
    enum class kind : std::uint8_t {
      complete_edge,
      complete,
      end,
      restore,
      flush,
      on_watermark,
      snapshot,
      commit,
      end_sweep
    };

    kind what;
    std::uint32_t vertex;
    /// The input or the snapshot.
    std::uint64_t number = 0;
  };

  struct streaming {
    streaming(const run_layout& layout, task_link& task, watermark_merger* producers,
              const job_host& host, std::function<call_report()> begin_store)
        : pilot(layout, task, producers), keeper(host, layout, task, std::move(begin_store)) {}

    stream_pilot pilot;
    state_keeper keeper;
    /// The one that is under way. No input is read until it ends, so no other begins.
    sweep current = {};
  };

  void connect();
  /// False if the turn is to end.
  bool step();
  bool is_source_next() const noexcept { return is_source_due_ && intake_.is_over(); }
  bool step_source();
  bool read_stream();
  bool feed();
  bool fulfil(duty next);
  bool fulfil_in_stream(duty next);
  void begin(const std::optional<sweep>& due);
  void end_sweep();
  void add_for_all(duty::kind what, std::uint64_t number = 0);
  void end_edge(const wire::edge& edge);
  void report_counts();

  const job_site& site_;
  const task_plan plan_;
  task_link link_;
  turn_state& turn_ = link_.turn;
  intake intake_;
  std::unique_ptr<streaming> stream_;
  /// What the processors have last been told.
  timestamp watermark_ = timestamp::min();
  std::optional<wire::job_saved> saved_;
  /// Those that its processors have waited for.
  std::uint64_t calls_ = 0;
  std::map<std::uint32_t, stage> stages_;
  std::map<std::uint32_t, sender> senders_;
  /// By edge.
  std::map<std::uint32_t, std::unique_ptr<any_outbox>> inlets_;
  std::vector<std::unique_ptr<any_outbox>> writers_;
  std::deque<duty> duties_;
  /// A source waits for the edges into the vertices that are fused to it.
  bool is_source_due_ = false;
  std::size_t unfinished_;
  std::pair<std::uint32_t, std::string_view> doing_;
};

} // namespace partita::detail
