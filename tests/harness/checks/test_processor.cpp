#include "partita/harness/checks/test_processor.hpp"

#include "partita/actors/calls/map_core.hpp"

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
};

processor_context lone_context(map_opener& maps) {
  constexpr std::size_t partitions = 271;
  const member self{member_id{1}, 0, "", "the test"};
  const auto table = std::make_shared<const partition_table>(
      std::vector{self}, std::vector<std::vector<std::uint32_t>>(partitions, {0}));
  const share own{0, "test", 1, 1, 0, std::vector<std::uint32_t>(partitions)};
  const auto together =
      std::make_shared<commons>(1, job_options{}.memory_limit, wire::decision_on_job{});
  return {{{table, self, maps, {job_id{1}, 1}}, own, together}, own, 0, []() -> call_report {
            refuse_cluster_use();
          }};
}

/// Gives `work` turns until it is done.
void take_turns(std::string_view name, std::int64_t room, turn_state& turn, const any_outbox& out,
                const std::function<bool()>& work) {
  constexpr std::int64_t most_past_full = 10'000;
  constexpr std::size_t most_idle_turns = 1'000'000;
  constexpr std::uint64_t most_items = 10'000'000;
  for (std::size_t idle = 0;;) {
    turn.budget = room;
    const auto before = out.pushed();
    const bool is_done = work();
    if (turn.budget < -most_past_full)
      throw harness::unmet_expectation{fmt::format(
          "pushes {} items into a full outbox in one `{}`; look at full(), and return false",
          -turn.budget, name)};
    if (is_done)
      return;
    idle = out.pushed() == before ? idle + 1 : 0;
    if (idle == most_idle_turns || out.pushed() > most_items)
      throw harness::unmet_expectation{fmt::format("never finishes its `{}`", name)};
  }
}

} // namespace

void drive_processor(processor_step& step, std::span<const test_input> inputs, std::int64_t room,
                     turn_state& turn, any_outbox& out) {
  no_maps maps;
  auto context = lone_context(maps);
  step.connect(std::array{&out}, turn);
  step.init(context);
  try {
    for (auto edge = inputs.begin(); edge != inputs.end(); ++edge) {
      const auto inlet = step.open_input(edge->input, turn, 0);
      for (std::string_view rest = edge->items; !rest.empty();)
        take_turns("process", room, turn, out,
                   [&, size = rest.size()] { return (rest = inlet->feed(rest)).size() != size; });
      if (std::ranges::count(edge, inputs.end(), edge->input, &test_input::input) == 1)
        take_turns("complete_edge", room, turn, out,
                   [&] { return step.complete_edge(edge->input); });
    }
    take_turns("complete", room, turn, out, [&] { return step.complete(); });
  } catch (...) {
    step.close();
    throw;
  }
  step.close();
}

} // namespace partita::detail
