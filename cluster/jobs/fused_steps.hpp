#pragma once

#include "partita/cluster/jobs/intake.hpp"
#include "partita/cluster/jobs/opened.hpp"
#include "partita/cluster/jobs/sender.hpp"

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

  /// `begin_call` is told of each call that a processor waits for.
  void init(const std::function<call_report()>& begin_call);

  void on(wire::batch batch);
  void on(const wire::credit& credit);

  /// Whether a turn would do anything.
  bool has_work() const;
  /// Works until it has pushed so many items, or has to wait. True if it used them up.
  bool take_turn(std::int64_t budget);
  void end_turn() noexcept { turn_.end(); }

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
  };

  /// What a stage has to do before it reads on.
  struct duty {
    enum class kind : std::uint8_t { complete_edge, complete, end };

    kind what;
    std::uint32_t vertex;
    std::uint32_t input = 0;
  };

  void connect();
  /// False if the turn is to end.
  bool step();
  bool fulfil(duty next);
  void end_edge(const wire::edge& edge);
  void report_counts();

  const job_site& site_;
  const task_plan plan_;
  turn_state turn_;
  intake intake_;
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
