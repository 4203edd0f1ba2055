#pragma once

#include "partita/processors/connectors/file_source.hpp"
#include "partita/processors/connectors/map_reader.hpp"

namespace partita {
namespace detail {

struct line_format {
  using output = std::string_view;
  static constexpr bool may_split = true;

  void operator()(std::string_view line, outbox<std::string_view>& out) const { out.push(line); }
  static void end_file() {}
};

/// The part of `count` things that is the processor's.
inline std::pair<std::uint64_t, std::uint64_t> span_of(const processor_context& at,
                                                       std::uint64_t count) {
  const auto bound = [&, all = at.total_parallelism()](std::uint64_t index) {
    return count / all * index + std::min(count % all, index);
  };
  return {bound(at.global_index()), bound(at.global_index() + 1)};
}

/// Emits `At(number)` for its part of the numbers below `count`.
template <class At>
struct counter {
  using output = std::decay_t<std::invoke_result_t<At&, std::uint64_t>>;

  std::uint64_t count;
  At at;
  std::pair<std::uint64_t, std::uint64_t> left = {};

  void init(const processor_context& context) { left = span_of(context, count); }
  bool complete(outbox<output>& out) {
    auto& [next, end] = left;
    while (next != end && !out.full())
      out.push(at(next++));
    return next == end;
  }
};

template <class T>
struct offset_from {
  T first{};

  T operator()(std::uint64_t number) const {
    return static_cast<T>(static_cast<std::uint64_t>(first) + number);
  }
  void serialize(auto& ar, unsigned) { ar & first; }
};

template <class T>
struct element_of {
  std::vector<T> items;

  T operator()(std::uint64_t number) const { return items[number]; }
  void serialize(auto& ar, unsigned) { ar & items; }
};

/// Holds what `Open` makes from the context, until it is closed.
template <class Open>
class with_state {
  using state_type = std::invoke_result_t<Open&, const processor_context&>;

public:
  static constexpr bool blocking = true;

  explicit with_state(Open open) : open_(std::move(open)) {}

  void init(const processor_context& context) {
    state_.reset(new state_type(open_(context))); // NOLINT(modernize-make-unique): it need not move
  }

protected:
  state_type& state() noexcept { return *state_; }

private:
  Open open_;
  std::unique_ptr<state_type> state_;
};

template <class Open, class Fill>
class built_source : public with_state<Open> {
public:
  static_assert(has_signature<Fill>,
                "partita: a source is filled by a function "
                "`bool(State&, partita::outbox<T>&)`, with the types spelled out");
  using output = parameter<Fill, 1>::value_type;

  built_source(Open open, Fill fill) : with_state<Open>(std::move(open)), fill_(std::move(fill)) {}

  bool complete(outbox<output>& out) { return fill_(this->state(), out); }

private:
  Fill fill_;
};

} // namespace detail

namespace sources {

/// The entries of a map, as pairs. Each member reads its own partitions. An entry that is there all
/// the while is read once, whatever moves.
template <class K, class V>
source<std::pair<K, V>> map(std::string name) {
  return from("map_source",
              detail::everywhere<detail::map_reader<K, V>>(detail::map_name{std::move(name)}));
}

/// The lines of text files, without their endings. Large files are split among the processors.
template <class Format = detail::line_format> // so that only its users have it registered
source<std::string_view> lines(file_paths where, file_options options = {}) {
  return detail::file_source("lines", std::move(where), options, Format{});
}

/// The numbers from `first` on that are less than `end`.
template <std::integral T = std::int64_t>
source<T> range(std::type_identity_t<T> first, std::type_identity_t<T> end) {
  const auto count = static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(first);
  return from("range", detail::everywhere<detail::counter<detail::offset_from<T>>>(
                           first < end ? count : 0, detail::offset_from<T>{first}));
}

/// A few items, which travel with the job. One processor emits them, in order.
template <class T>
source<T> items(std::vector<T> all) {
  const std::uint64_t count = all.size();
  return from("items", detail::just_one<detail::counter<detail::element_of<T>>>(
                           count, detail::element_of<T>{std::move(all)}));
}

template <class T>
source<detail::owned_t<T>> items(std::initializer_list<T> all) {
  return items(std::vector<detail::owned_t<T>>(all.begin(), all.end()));
}

struct build_options {
  /// Whether each member has processors. Otherwise there is one in the cluster.
  bool on_every_member = false;
};

/// A source of your own, on a thread of its own. In each run, `open(context)` makes its state, and
/// `fill(state, outbox)` is called until it gives true.
template <class Open, class Fill>
auto build(std::string name, Open open, Fill fill, build_options options = {}) {
  using processor = detail::built_source<Open, Fill>;
  return from(std::move(name), options.on_every_member
                                   ? detail::everywhere<processor>(std::move(open), std::move(fill))
                                   : detail::just_one<processor>(std::move(open), std::move(fill)));
}

} // namespace sources
} // namespace partita
