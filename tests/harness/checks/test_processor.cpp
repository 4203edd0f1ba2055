#include "partita/harness/checks/test_processor.hpp"

#include "partita/actors/calls/map_core.hpp"
#include "partita/harness/options.hpp"

namespace partita::detail {
namespace {

[[noreturn]] void refuse_cluster_use() {
  throw error{
      errc::invalid_argument,
      "a test_processor has no maps and no calls; run such a processor on a harness::cluster"};
}

class no_maps final : public map_opener {
public:
  map_core open_map(std::string_view /*name*/, const store_type& /*type*/,
                    const map_options& /*options*/) override {
    refuse_cluster_use();
  }
  std::optional<map_options> options_of(std::string_view /*name*/) const override { return {}; }
  caf::actor_system& system() const override { refuse_cluster_use(); }
  std::shared_ptr<executor> home() const override { refuse_cluster_use(); }
};

constexpr std::size_t lone_partitions = 271;

processor_context lone_context(map_opener& maps, task_link& task, std::uint64_t snapshot) {
  const member self{member_id{1}, 0, "", "the test"};
  const auto table = std::make_shared<const partition_table>(
      std::vector{self}, std::vector<std::vector<std::uint32_t>>(lone_partitions, {0}));
  const share own{0, "test", 1, 1, 0, std::vector<std::uint32_t>(lone_partitions)};
  const auto together = std::make_shared<commons>(1, job_options{}.memory_limit,
                                                  wire::decision_on_job{{snapshot, snapshot}});
  return {{{table, self, maps, {job_id{1}, snapshot + 1}}, own, together}, own, 0, task};
}

class kept_state final : public state_writer {
public:
  explicit kept_state(turn_state& turn) : state_writer(lone_partitions, turn) {}

  using state_writer::keep_all;

  /// With whether they are shared.
  std::vector<std::pair<bool, std::string>> chunks;

private:
  void keep(std::optional<partition_id> partition, std::string_view pieces) override {
    chunks.emplace_back(!partition, pieces);
  }
};

class test_run {
public:
  explicit test_run(const test_drive& how) : how_(how), out_(how.collect(task_.turn)) {
    task_.begin_call = []() -> call_report { refuse_cluster_use(); };
    task_.turn.is_input_timed = true;
    task_.snapshot = how.restarts ? 1 : 0;
  }

  void run() try {
    open();
    for (auto edge = how_.inputs.begin(); edge != how_.inputs.end(); ++edge) {
      if (const auto time = edge->watermark) {
        take_turns("flush", [&] { return step_->flush(); });
        take_turns("on_watermark", [&] { return step_->on_watermark(*time); });
        restart();
        continue;
      }
      for (std::string_view rest = edge->items; !rest.empty(); restart())
        feed(edge->input, rest);
      if (std::count_if(edge, how_.inputs.end(), [&](auto& later) {
            return !later.watermark && later.input == edge->input;
          }) == 1)
        ended_.push_back(edge->input);
      if (std::none_of(edge, how_.inputs.end(),
                       [](auto& later) { return later.watermark.has_value(); }) &&
          !how_.restarts)
        end_edges();
    }
    end_edges();
    take_turns("complete",
               [&] { return step_->complete() || (how_.inputs.empty() && (restart(), false)); });
    close();
  } catch (...) {
    close();
    throw;
  }

private:
  void open() {
    auto made = how_.make();
    context_ = std::make_unique<processor_context>(
        lone_context(maps_, task_, std::max<std::uint64_t>(task_.snapshot, 1) - 1));
    made->connect(std::array{&out_}, task_.turn);
    made->init(*context_);
    step_ = std::move(made);
  }

  void close() {
    if (step_)
      std::exchange(step_, nullptr)->close();
  }

  /// One turn, or with restarts one item.
  void feed(std::size_t input, std::string_view& rest) {
    const auto inlet = step_->open_input(input, task_.turn, 0);
    take_turns("process", [&, size = rest.size()] {
      task_.turn.budget = how_.restarts ? 1 : how_.room;
      return (rest = inlet->feed(rest)).size() != size;
    });
  }

  void end_edges() {
    for (const auto input : std::exchange(ended_, {}))
      take_turns("complete_edge", [&] { return step_->complete_edge(input); });
  }

  void restart() {
    if (!how_.restarts)
      return;
    const auto budget = task_.turn.budget;
    kept_state state{task_.turn};
    task_.must_drain = true;
    take_turns("flush", [&] { return step_->flush(); });
    take_turns("snapshot", [&] { return step_->snapshot(state); });
    state.keep_all();
    task_.must_drain = false;
    take_turns("commit", [&, number = task_.snapshot++] { return step_->commit(number); });
    close();
    open();
    for (const auto& [is_shared, pieces] : state.chunks)
      for (iarchive in{pieces}; !in.at_end();)
        step_->restore(in, is_shared);
    task_.turn.budget = budget;
  }

  /// Gives `work` turns until it is done.
  void take_turns(std::string_view name, const std::function<bool()>& work) {
    constexpr std::int64_t most_past_full = 10'000;
    const std::size_t most_turns = how_.restarts ? 20'000 : std::numeric_limits<std::size_t>::max();
    constexpr std::size_t most_idle_turns = 1'000'000;
    constexpr std::uint64_t most_items = 10'000'000;
    for (std::size_t turns = 0, idle = 0;; ++turns) {
      task_.turn.budget = how_.room;
      const auto before = out_.pushed();
      const bool is_done = work();
      if (task_.turn.budget < -most_past_full && name != "snapshot")
        throw harness::unmet_expectation{fmt::format(
            "pushes {} items into a full outbox in one `{}`; look at full(), and return false",
            -task_.turn.budget, name)};
      if (is_done)
        return;
      idle = out_.pushed() == before ? idle + 1 : 0;
      if (idle == most_idle_turns || out_.pushed() > most_items || turns == most_turns)
        throw harness::unmet_expectation{fmt::format("never finishes its `{}`", name)};
    }
  }

  const test_drive& how_;
  no_maps maps_;
  task_link task_{{[] { return instant{}; }, [] { return timestamp{harness::start_of_time}; }}};
  any_outbox& out_;
  std::unique_ptr<processor_context> context_;
  std::unique_ptr<processor_step> step_;
  /// The inputs that have ended. In a stream, a processor hears of that only at the very end.
  std::vector<std::size_t> ended_;
};

} // namespace

void drive_processor(const test_drive& how) {
  test_run{how}.run();
}

} // namespace partita::detail
