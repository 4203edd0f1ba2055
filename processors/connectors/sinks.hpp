#pragma once

// A sink gives the vertex for a stage's type of item. That is fused to the stage, unless the sink
// `is_sent_items`.

#include "partita/processors/connectors/map_writer.hpp"
#include "partita/processors/connectors/part_file.hpp"
#include "partita/processors/connectors/sources.hpp"

#include <fmt/format.h>

namespace partita {
namespace detail {

template <class K, class V>
struct put_pair {
  template <class T>
  auto operator()(T&& item) const {
    static_assert(is_a<T, std::pair>, "partita: sinks::map takes pairs of a key and a value");
    return std::pair{convert_item<K>(std::move(item.first)),
                     bound<builtin::put, V>{{}, {convert_item<V>(std::move(item.second))}}};
  }
};

template <class K, class Key, class P>
struct process_item {
  Key key;
  P processor;

  template <class T>
  auto operator()(T&& item) {
    auto where = convert_item<K>(key(argument<Key>(std::as_const(item))));
    return std::pair{std::move(where),
                     bound<P, owned_item<T>>{processor, {own(std::forward<T>(item))}}};
  }
  void serialize(auto& ar, unsigned) { ar & key & processor; }
};

template <class K, class V, class Write>
struct map_sink {
  std::string name;
  map_name map;
  Write write;

  template <class T>
  vertex_plan plan_for() const {
    using writer = map_writer<T, K, V, Write>;
    auto plan = vertex_plan::of(name, everywhere<writer>(map, write));
    plan.settler =
        pack_rule(on_each_member<map_settler<K, V, typename writer::processor>>(map).rule);
    return plan;
  }
};

/// An item as fmt gives it, and the fields of a pair or a tuple with tabs between them.
struct plain_line {
  template <class T>
  static std::string text_of(const T& field) {
    static_assert(fmt::is_formattable<T>::value,
                  "partita: fmt cannot format these items; give "
                  "sinks::files a function from an item to its line");
    if constexpr (fmt::is_formattable<T>::value)
      return fmt::format("{}", field);
    else
      return {};
  }

  template <class T>
  std::string operator()(const T& item) const {
    std::string line;
    if constexpr (tuple_like<T>) {
      const auto add = [&](const auto& field) {
        line += checked_field(text_of(field), "\t\r\n");
        line += '\t';
      };
      std::apply([&](const auto&... fields) { (add(fields), ...); }, item);
      line.pop_back();
    } else {
      checked_field(line = text_of(item), "\r\n");
    }
    return line;
  }
};

template <class T, class Format>
class file_writer {
public:
  static constexpr bool is_fused = true;
  static constexpr bool blocking = true;

  file_writer(std::string folder, Format format)
      : folder_(std::move(folder)), format_(std::move(format)) {}

  void init(const processor_context& context) {
    file_ = std::make_unique<part_file>(folder_, context);
  }
  void process(const T& item) { file_->write_line(format_(argument<Format>(item))); }
  void complete() { file_->finish(); }
  void snapshot(state_writer& /*none*/) { complete(); }
  void commit(std::uint64_t snapshot) { file_->commit(snapshot); }

private:
  std::string folder_;
  Format format_;
  std::unique_ptr<part_file> file_;
};

template <class Format>
struct file_sink {
  std::string folder;
  Format format;

  template <class T>
  vertex_plan plan_for() const {
    auto plan = vertex_plan::of("files", everywhere<file_writer<T, Format>>(folder, format));
    plan.settler = file_settlers(folder);
    return plan;
  }
};

struct leave_it {
  void operator()(const auto& /*state*/) const {}
};

template <class T, class Open, class Write, class Finish, class Flush>
class built_writer : public with_state<Open> {
public:
  static constexpr bool is_fused = true;

  built_writer(Open open, Write write, Finish finish, Flush flush)
      : with_state<Open>(std::move(open)),
        write_(std::move(write)),
        finish_(std::move(finish)),
        flush_(std::move(flush)) {}

  void process(T&& item) {
    write_(this->state(), argument<Write, decltype(this->state())>(std::move(item)));
  }
  void flush() { flush_(this->state()); }
  void complete() { finish_(this->state()); }

private:
  Write write_;
  Finish finish_;
  Flush flush_;
};

/// A sink of the user's. `Plan` makes its vertex.
template <class Plan>
struct own_sink : Plan {
  std::optional<wire::parcel> settler = {};

  /// As `vertex::settled_by`.
  template <class M>
  own_sink settled_by(const M& meta) && {
    return settler = supplied<M>::packed(meta), std::move(*this);
  }

  template <class T>
  vertex_plan plan_for() const {
    auto plan = Plan::template vertex_for<T>();
    return plan.settler = settler, plan;
  }
};

template <class Open, class Write, class Finish, class Flush>
struct built_sink {
  std::string name;
  Open open;
  Write write;
  Finish finish;
  Flush flush;

  template <class T>
  vertex_plan vertex_for() const {
    return vertex_plan::of(
        name, everywhere<built_writer<T, Open, Write, Finish, Flush>>(open, write, finish, flush));
  }
};

struct supplied_sink {
  static constexpr bool is_sent_items = true;

  vertex_plan plan;

  template <class T>
  vertex_plan vertex_for() const {
    return plan;
  }
};

} // namespace detail

/// What the first three write shows only once the job has succeeded, and is that of exactly one
/// run. In a stream it shows with each snapshot.
namespace sinks {

/// Puts pairs of a key and a value. With no options, it takes the map as it is, or makes one with
/// the defaults.
template <class K, class V>
auto map(std::string name) {
  return detail::map_sink<K, V, detail::put_pair<K, V>>{"map_sink", {std::move(name), true}, {}};
}
template <class K, class V>
auto map(std::string name, const map_options& options) {
  return detail::map_sink<K, V, detail::put_pair<K, V>>{
      "map_sink", {std::move(name), true, options}, {}};
}

/// Runs `processor(entry, item)` once for each item, on the entry of `key(item)`.
template <class K, class V, class Key, class P>
auto entry_processor(std::string map, Key key, P processor) {
  return detail::map_sink<K, V, detail::process_item<K, Key, P>>{
      "entry_processor", {std::move(map), true}, {std::move(key), std::move(processor)}};
}

/// Writes the line `format(item)` for each item, into one file for each processor. The folder must
/// be empty or new.
template <class Format = detail::plain_line>
auto files(const std::string& folder, Format format = {}) {
  return detail::file_sink<Format>{detail::absolute_path(folder), std::move(format)};
}

/// A sink of your own, on a thread of its own. In each run, every processor of the stage before it
/// makes a state with `open(context)`, calls `write(state, item)`, and at the end `finish(state)`.
/// In a stream, `flush(state)` makes all that has been written last, before each snapshot and
/// whenever items pause.
template <class Open, class Write, class Finish = detail::leave_it, class Flush = detail::leave_it>
auto build(std::string name, Open open, Write write, Finish finish = {}, Flush flush = {}) {
  return detail::own_sink<detail::built_sink<Open, Write, Finish, Flush>>{
      {std::move(name), std::move(open), std::move(write), std::move(finish), std::move(flush)}};
}

/// The processors of a meta-supplier, which take their items in turn on each member.
template <class M>
auto to(std::string name, const M& meta) {
  return detail::own_sink<detail::supplied_sink>{{detail::vertex_plan::of(std::move(name), meta)}};
}

} // namespace sinks
} // namespace partita
