#pragma once

#include "partita/harness/checks/show.hpp"
#include "partita/harness/verdict.hpp"
#include "partita/processors/jobs/meta_supplier.hpp"

namespace partita {
namespace detail {

/// The serialized items of one edge.
struct test_input {
  std::size_t input;
  std::string items;
};

/// Takes a processor through its life, with room for `room` items in each turn. Throws what that
/// throws, and `unmet_expectation` if it breaks the contract.
void drive_processor(processor_step& step, std::span<const test_input> inputs, std::int64_t room,
                     turn_state& turn, any_outbox& out);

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
      added.items += detail::to_bytes(item);
    return *this;
  }

  /// What it emits, once that has been serialized, if its outbox is full after `room` items.
  output run(std::size_t room = 1) const {
    detail::turn_state turn;
    collector out{turn};
    const auto steps = detail::supplier_adapter<supplier>{supplier_}.get(1);
    detail::drive_processor(*steps.at(0), inputs_, static_cast<std::int64_t>(room), turn, out);
    return std::move(out.items);
  }

  /// Whether it emits `expected`, with a roomy outbox and with ones that are always nearly full.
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
    for (const std::size_t room : {1'000'000U, 1U, 2U, 7U}) {
      const auto setting = fmt::format("with room for {} items in each turn, it ", room);
      try {
        const auto found = run(room);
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
};

} // namespace harness
} // namespace partita
