#include "jobs.hpp"

#include "../support/words.hpp"

#include <istream>

namespace partita::apps {
namespace {

using number = std::int64_t;
using numbers = std::pair<number, number>;

/// Scatters the numbers below any multiple of `keys` evenly over those below `keys`.
number key_for(number item, number keys) {
  constexpr number prime = 1'000'000'007;
  return item * prime % keys;
}

/// A pipeline, and what looks at its result and clears that away.
struct trial {
  pipeline stages;
  std::function<bool(const job&)> is_right;
};

template <class T>
auto gives(const stage<T>& last, std::vector<T> expected) {
  return [sink = last.write(sinks::submitter{}), expected = std::move(expected)](const job& done) {
    return done.collect(sink) == expected;
  };
}

trial word_count(const node& member, number words, std::istream& rest) {
  std::size_t different = 0;
  std::string folder;
  std::getline(rest >> different >> std::ws, folder);
  pipeline p;
  p.read(sources::lines(folder))
      .flat_map(split_words{})
      .group_by(std::identity{})
      .aggregate(aggregates::counting{})
      .write(sinks::map<std::string, number>("counts"));
  return {std::move(p), [=, counts = member.map<std::string, number>("counts")](const job&) {
            const auto all = counts.execute_on_entries(builtin::get_and<builtin::remove>{});
            number total = 0;
            for (const auto& each : all)
              total += each.second.value().value_or(0);
            return total == words && all.size() == different;
          }};
}

trial hash_join(number keys) {
  constexpr number items_per_key = 10;
  pipeline p;
  const auto table =
      p.read(sources::range(0, keys)).map([](number key) { return numbers{key, key % 100}; });
  const auto total =
      p.read(sources::range(0, items_per_key * keys))
          .hash_join(
              table,
              partita::bind([](number item, number all) { return key_for(item, all); }, keys),
              field<&numbers::first>)
          .aggregate(aggregates::summing{[](const auto& pair) { return pair.second.second; }});
  number expected = 0;
  for (number key = 0; key < keys; ++key)
    expected += items_per_key * (key % 100);
  return {std::move(p), gives(total, {expected})};
}

trial group_by(number keys) {
  pipeline p;
  const auto twos =
      p.read(sources::range(0, 2 * keys))
          .group_by(partita::bind([](number item, number all) { return key_for(item, all); }, keys))
          .aggregate(aggregates::counting{})
          .filter([](const numbers& group) { return group.second == 2; })
          .aggregate(aggregates::counting{});
  return {std::move(p), gives(twos, {keys})};
}

future<void> feed(feeder<number, number> into, number items) {
  for (auto item = into.from(); item < items; ++item)
    co_await into.push(item, item + 1);
  into.end();
}

struct start_feed {
  number items = 0;

  void operator()(const feeder<number, number>& into) const {
    static_cast<void>(feed(into, items));
  }
  void serialize(auto& ar, unsigned) { ar & items; }
};

trial fed(const node& member, number items) {
  pipeline p;
  p.read(sources::fed<number, number>("numbers", start_feed{items}))
      .filter(partita::bind([](number item, number all) { return item + 1 == all; }, items))
      .map([](number item) { return std::pair{std::string{"last"}, item}; })
      .write(sinks::map<std::string, number>("counts"));
  return {std::move(p), [=, counts = member.map<std::string, number>("counts")](const job&) {
            return counts.get_and_remove("last") == items - 1;
          }};
}

trial empty_job() {
  pipeline p;
  const auto none = p.read(sources::range(0, 0));
  return {std::move(p), gives(none, {})};
}

trial read_trial(const node& member, std::istream& description) {
  std::string name;
  number size = 0;
  description >> name >> size;
  if (name == "wordcount")
    return word_count(member, size, description);
  if (name == "hash-join")
    return hash_join(size);
  if (name == "fed")
    return fed(member, size);
  return name == "group-by" ? group_by(size) : empty_job();
}

} // namespace

dag empty_graph() {
  return empty_job().stages.to_dag();
}

std::vector<number> collect_numbers(const node& submitter, number count) {
  pipeline p;
  const auto sink = p.read(sources::range(0, count)).write(sinks::submitter{});
  return submitter.submit(p).collect(sink);
}

clock::duration time_job(const node& member, std::istream& description, clock::time_point until) {
  const auto [stages, is_right] = read_trial(member, description);
  clock::duration total{};
  int count = 0;
  for (; count == 0 || clock::now() < until; ++count) {
    const auto start = clock::now();
    const auto running = member.submit(stages, {.memory_limit = 8192 * limits::mib});
    running.join();
    total += clock::now() - start;
    if (!is_right(running))
      throw std::runtime_error{"the job gave a wrong result"};
  }
  return total / count;
}

} // namespace partita::apps
