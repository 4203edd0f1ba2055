#pragma once

#include "partita/harness/checks/show.hpp"
#include "partita/harness/verdict.hpp"
#include "partita/processors/jobs/meta_supplier.hpp"

namespace partita {
namespace detail {

/// The serialized items of one edge with their event times, or else a watermark.
struct test_input {
  std::size_t input;
  std::string items;
  std::optional<timestamp> watermark = {};
};

/// One way to take a processor through its life.
struct test_drive {
  std::function<std::unique_ptr<processor_step>()> make;
  std::span<const test_input> inputs;
  /// For so many items in each turn.
  std::int64_t room;
  /// Whether a new processor takes over from a snapshot after each step.
  bool restarts;
  /// Makes the outbox, which is used to the end.
  std::function<any_outbox&(turn_state&)> collect;
};

/// Throws what the processor throws, and `unmet_expectation` if it breaks the contract.
void drive_processor(const test_drive& how);

} // namespace detail

namespace harness {

/// Runs a job's processor with no cluster, as the only one of its vertex.
template <class Source>
class test_processor {
  using supplier = detail::as_supplier<Source>;
  using traits = detail::processor_traits<detail::processor_of<supplier>>;
  using emitted = std::conditional_t<std::is_void_v<typename traits::output>, std::monostate,
                                     typename traits::output>;

public:
  using output = std::vector<detail::owned_item<emitted>>;

  /// A supplier, a processor to copy, or a function without parameters that returns a processor.
  explicit test_processor(Source source) : supplier_{std::move(source)} {}

  /// Adds the items of an input. Each call is read to its end before the next.
  template <std::size_t Input = 0>
  test_processor&
  input(const std::vector<detail::owned_item<std::tuple_element_t<Input, typename traits::inputs>>>&
            items) {
    auto& added = inputs_.emplace_back(detail::test_input{Input, {}});
    for (const auto& item : items)
      added.items += detail::to_bytes(time_) + detail::to_bytes(item);
    return *this;
  }

  /// The items that are added from now on have that event time.
  test_processor& at(timestamp time) { return time_ = time, *this; }
  test_processor& watermark(timestamp time) { return inputs_.push_back({0, {}, time}), *this; }

  /// What it emits, once that has been serialized, if its outbox is full after `room` items.
  output run(std::size_t room = 1) const { return run(room, false); }

  /// The same, while after each item, each watermark and each turn of a source it takes a snapshot,
  /// and a new processor goes on from that.
  output run_with_restarts(std::size_t room = 1) const { return run(room, true); }

  /// Whether it emits `expected`, with a roomy outbox and with ones that are always nearly full.
  /// One that takes snapshots must also do so with restarts.
  verdict check(const output& expected) const { return check(expected, false); }
  verdict check_in_any_order(const output& expected) const { return check(expected, true); }

private:
  class collector final : public outbox<emitted> {
  public:
    using outbox<emitted>::outbox;

    output items;

  private:
    void take(emitted&& item) override {
      using owned = typename output::value_type;
      items.push_back(detail::from_bytes<owned>(detail::to_bytes(detail::own(std::move(item)))));
    }
  };

  output run(std::size_t room, bool restarts) const {
    std::optional<collector> out;
    detail::drive_processor(
        {[this] { return std::move(detail::supplier_adapter<supplier>{supplier_}.get(1).at(0)); },
         inputs_, static_cast<std::int64_t>(room), restarts,
         [&](detail::turn_state& turn) -> collector& { return out.emplace(turn); }});
    return std::move(out.value().items);
  }

  static std::vector<std::string> canonical(const output& items, bool in_any_order) {
    std::vector<std::string> all;
    all.reserve(items.size());
    for (const auto& item : items)
      all.push_back(detail::to_bytes(item, detail::form::canonical));
    if (in_any_order)
      std::ranges::sort(all);
    return all;
  }

  verdict check(const output& expected, bool in_any_order) const {
    constexpr std::array<std::size_t, 4> rooms{1'000'000, 1, 2, 7};
    for (std::size_t i = 0;
         i < (detail::takes_snapshots<detail::processor_of<supplier>> ? 2 : 1) * rooms.size();
         ++i) {
      const auto room = rooms.at(i % rooms.size());
      const bool restarts = i >= rooms.size();
      const auto setting =
          fmt::format("with room for {} items in each turn{}, it ", room,
                      restarts ? " and a restart from a snapshot after each step" : "");
      try {
        const auto found = run(room, restarts);
        if (canonical(found, in_any_order) != canonical(expected, in_any_order))
          return {false,
                  fmt::format("{}emits {} items, {}, and not the {} of {}", setting, found.size(),
                              detail::show(found), expected.size(), detail::show(expected))};
      } catch (const unmet_expectation& broken) {
        return {false, setting + broken.what()};
      } catch (...) {
        return {false, setting + "fails: " + detail::current_error(errc::job_failed).what()};
      }
    }
    return {true, "it emits what was expected, however full its outbox is"};
  }

  supplier supplier_;
  std::vector<detail::test_input> inputs_;
  timestamp time_;
};

} // namespace harness
} // namespace partita
