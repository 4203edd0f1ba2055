#pragma once

#include "partita/processors/connectors/ends.hpp"
#include "partita/processors/connectors/map_reader.hpp"
#include "partita/processors/event.hpp"

namespace partita {

/// Where a stream of a map's changes begins.
enum class changes_from : std::uint8_t {
  /// When the job starts.
  now,
  /// The map's first event, which the journal must still have.
  start,
  /// Each entry as an event that adds it, and then each change to it since.
  contents,
};

namespace detail {

/// How far one partition has been read.
struct change_cursor {
  wire::journal_mark mark;
  /// Where the scan of its contents goes on.
  cursor unscanned = end_of_work;
  /// For each slice of that, where it ended and the first event that it did not show. They are
  /// dropped once the reading is past all of those.
  std::vector<std::pair<cursor, std::uint64_t>> slices = {};

  bool is_unfixed() const noexcept { return mark.next == wire::journal_mark::latest; }
  void on_slice(wire::journal_mark then, cursor next);
  /// Throws `events_lost` if the page follows a gap.
  void on_page(const wire::journal_page& page, const std::string& map, partition_id partition);
  /// Whether the contents have shown what that event did.
  bool has_shown(std::uint64_t number, position place) const noexcept;

  void serialize(auto& ar, unsigned) { ar & mark & unscanned & slices; }
};

/// Reads the journals of the processor's partitions in rounds. Each is an input.
template <class K, class V>
class change_reader {
public:
  change_reader(map_name map, changes_from start) : name_(std::move(map)), start_(start) {}

  void init(const processor_context& context) {
    context_ = &context;
    map_ = std::make_unique<job_map<K, V>>(context, name_);
    const change_cursor first{{0, start_ == changes_from::now ? wire::journal_mark::latest : 0},
                              start_ == changes_from::contents ? 0 : end_of_work};
    context.inputs().end(0);
    for (const auto partition : context.partitions())
      readings_.emplace(partition, reading{first, context.inputs().add()});
  }

  bool complete(outbox<event<K, V>>& out) {
    constexpr std::chrono::milliseconds between_rounds{5};
    if (asked_.empty())
      ask(false);
    else if (emit_answers(out) && std::ranges::any_of(readings_, has_more))
      ask(true);
    else if (asked_.empty() && std::exchange(has_found_any_, false))
      context_->pause(between_rounds);
    return false;
  }

  bool snapshot(state_writer& state, outbox<event<K, V>>& out) {
    if (!emit_answers(out))
      return false;
    if (std::ranges::any_of(readings_,
                            [](const auto& each) { return each.second.place.is_unfixed(); }))
      return ask(false), false;
    for (const auto& [partition, own] : readings_)
      state.add(partition, partition, own.place);
    return true;
  }

  void restore(iarchive& in) {
    auto& own = readings_.at(in.read<partition_id>());
    in >> own.place;
  }

private:
  struct reading {
    change_cursor place;
    std::size_t input;
    bool has_more = false;
  };

  static bool has_more(const std::pair<const partition_id, reading>& each) {
    return each.second.has_more;
  }

  void ask(bool only_those_with_more) {
    constexpr std::size_t most_slices = 8;
    std::size_t slices = 0;
    // Those that have caught up are not left behind by one that never does.
    only_those_with_more &= ++rounds_ % 4 != 0;
    for (auto& [partition, own] : readings_) {
      if (own.place.unscanned != end_of_work) {
        own.has_more = true;
        if (++slices <= most_slices)
          asked_.emplace_back(partition,
                              map_->scan(partition, wire::shape::contents, own.place.unscanned));
      } else if (own.has_more || !only_those_with_more) {
        const auto body = to_bytes(std::tuple{wire::journal_query{own.place.mark},
                                              std::optional<K>{}, std::optional<type_id>{}});
        asked_.emplace_back(partition, map_->ask(nullptr, partition, wire::shape::events, 0, body));
      }
    }
  }

  /// True once none is left.
  bool emit_answers(outbox<event<K, V>>& out) {
    for (; !asked_.empty(); asked_.pop_back(), offset_ = 0) {
      const auto& [partition, answer] = asked_.back();
      auto& own = readings_.at(partition);
      iarchive in{answer->bytes};
      const bool is_whole = own.place.unscanned != end_of_work
                                ? emit_contents(partition, own, in, answer->next, out)
                                : emit_events(partition, own, in, out);
      offset_ = answer->bytes.size() - in.rest().size();
      if (!is_whole)
        return false;
    }
    return true;
  }

  /// Skips what an earlier turn has emitted.
  void resume(iarchive& in) const {
    if (offset_ != 0)
      in = iarchive{std::string_view{asked_.back().second->bytes}.substr(offset_)};
  }

  bool emit_contents(partition_id partition, reading& own, iarchive& in, cursor next,
                     outbox<event<K, V>>& out) {
    const auto then = in.read<wire::journal_mark>();
    const auto now = context_->now();
    context_->inputs().select_none();
    for (resume(in); !in.at_end() && !out.full();) {
      auto [key, value] = read_entry<K, V>(in);
      out.push({event_kind::added, std::move(key), std::nullopt, std::move(value), now, partition});
    }
    return in.at_end() && (own.place.on_slice(then, next), true);
  }

  bool emit_events(partition_id partition, reading& own, iarchive& in, outbox<event<K, V>>& out) {
    const auto page = in.read<wire::journal_page>();
    own.place.on_page(page, name_.name, partition);
    context_->inputs().select(own.input);
    for (resume(in); !in.at_end() && !out.full(); has_found_any_ = true) {
      const auto number = in.read<std::uint64_t>();
      event<K, V> seen;
      read_event(in.read<bytes_view>().bytes, seen);
      seen.partition = partition;
      if (own.place.slices.empty() || !own.place.has_shown(number, key_hash::of(seen.key).place()))
        out.push(std::move(seen));
    }
    if (!in.at_end())
      return false;
    own.has_more = page.has_more;
    if (!page.has_more)
      context_->inputs().caught_up(own.input);
    return true;
  }

  map_name name_;
  changes_from start_;
  const processor_context* context_ = nullptr;
  std::unique_ptr<job_map<K, V>> map_;
  std::map<partition_id, reading> readings_;
  /// All have been answered when it has a turn. No snapshot is taken until they have been emitted.
  std::vector<std::pair<partition_id, std::shared_ptr<slice>>> asked_;
  std::size_t offset_ = 0;
  std::uint64_t rounds_ = 0;
  bool has_found_any_ = false;
};

} // namespace detail

namespace sources {

/// The events of a map that keeps a journal, for ever. The job fails with `events_lost` if it falls
/// further behind than the journal reaches.
template <class K, class V>
source<event<K, V>> changes(std::string map, changes_from start = changes_from::now) {
  return from("changes", detail::everywhere<detail::change_reader<K, V>>(
                             detail::map_name{std::move(map)}, start))
      .endless();
}

} // namespace sources
} // namespace partita
