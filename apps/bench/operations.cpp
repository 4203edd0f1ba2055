#include "operations.hpp"

namespace partita::apps {
namespace {

using namespace std::chrono_literals;

using city_map = map<std::string, city>;

constexpr std::int64_t range_entries = 10'000;
constexpr std::size_t page_size = 1024;
constexpr auto population = field<&city::population>;

struct raise_and_renew {
  std::int64_t operator()(entry<std::string, city>& e) const {
    e.expire_after(1h);
    return raise{}(e);
  }
};

struct raise_in_place : raise {
  static constexpr bool in_place = true;
  static constexpr bool deterministic = true;
};

struct raise_offloaded : raise {
  static constexpr bool offload = true;
};

struct raise_quietly {
  void operator()(entry<std::string, city>& e) const { raise{}(e); }
};

/// It leaves the total as `raise` does.
struct raise_with_neighbor {
  std::string other_map;

  std::int64_t operator()(entry<std::string, city>& e) const {
    e.neighbor<std::string, city>(other_map, e.key()).set({});
    return raise{}(e);
  }
  void serialize(auto& ar, unsigned) { ar & other_map; }
};

struct raised {
  std::optional<city> operator()(const std::string& /*key*/, std::optional<city> value) const {
    if (value)
      ++value->population;
    return value;
  }
};

struct is_round {
  bool operator()(const std::string& /*key*/, const city& value) const {
    return value.population % 100 == 0;
  }
};

template <class T>
future<std::ptrdiff_t> count_items(pages<T> all) {
  for (std::ptrdiff_t count = 0;;) {
    const auto more = std::ssize(co_await all.next_async());
    if (more == 0)
      co_return count;
    count += more;
  }
}

std::ptrdiff_t count_events(const city_map& in) {
  std::ptrdiff_t count = 0;
  for (auto page = in.changes().from_start().read(); !page.events.empty();
       page = in.changes().from(page.next).read())
    count += std::ssize(page.events);
  return count;
}

future<std::ptrdiff_t> count_events_async(city_map in) {
  std::ptrdiff_t count = 0;
  for (auto page = co_await in.changes().from_start().read_async(); !page.events.empty();
       page = co_await in.changes().from(page.next).read_async())
    count += std::ssize(page.events);
  co_return count;
}

bool toss() {
  static thread_local detail::dice coin{1};
  return coin.roll() % 2 == 0;
}

/// Each call is one of two operations, by chance.
driver either(const city_set& data, const auto& call, const auto& submit, const auto& other_call,
              const auto& other_submit) {
  const auto one_of = [](const auto& one, const auto& other) {
    return [=](const auto&... given) { return toss() ? other(given...) : one(given...); };
  };
  return twins(data, one_of(call, other_call), one_of(submit, other_submit));
}

drivers key_operations(const city_set& data) {
  const auto next_key = [count = std::make_shared<std::atomic<std::int64_t>>(data.size())] {
    return key_with<std::string>((*count)++);
  };
  return {
      {"renew", twins(data, TWINS(execute_on_key, submit_to_key, key, raise_and_renew{}))},
      {"edit-in-place", twins(data, TWINS(execute_on_key, submit_to_key, key, raise_in_place{}))},
      {"offloaded", twins(data, TWINS(execute_on_key, submit_to_key, key, raise_offloaded{}))},
      {"neighbor", twins(data, TWINS(execute_on_key, submit_to_key, key,
                                     raise_with_neighbor{data.map_of(n + 1).name()}))},
      {"compute", twins(data, TWINS(compute, compute_async, key, raised{}))},
      {"contains", twins(data, TWINS(contains, contains_async, key), is_true)},
      {"insert", twins(data, TWINS(put, put_async, next_key(), data.value(0)))},
      {"put-with-life", twins(data, TWINS(put, put_async, key, data.value(n), 1h))},
      {"get-and-put",
       twins(data, TWINS(get_and_put, get_and_put_async, key, data.value(n)), has_its_count)},
      {"put-if-absent", twins(data, TWINS(put_if_absent, put_if_absent_async, key, data.value(n)),
                              std::not_fn(is_true))},
      {"put-if-absent-with-life",
       twins(data, TWINS(put_if_absent, put_if_absent_async, key, data.value(n), 1h),
             std::not_fn(is_true))},
      {"get-and-put-if-absent",
       twins(data, TWINS(get_and_put_if_absent, get_and_put_if_absent_async, key, data.value(n)),
             has_its_count)},
      {"get-and-replace",
       twins(data, TWINS(get_and_replace, get_and_replace_async, key, data.value(n)),
             has_its_count)},
      {"replace", twins(data, TWINS(replace, replace_async, key, data.value(n)), is_true)},
      {"compare-and-replace",
       twins(data, TWINS(replace, replace_async, key, data.value(n), data.value(n)), is_true)},
      {"expire-after", twins(data, TWINS(expire_after, expire_after_async, key, 1h), is_true)},
      {"put-or-remove", either(data, TWINS(get_and_put, get_and_put_async, key, data.value(n)),
                               TWINS(get_and_remove, get_and_remove_async, key))},
      {"put-or-delete", either(data, TWINS(put_if_absent, put_if_absent_async, key, data.value(n)),
                               TWINS(remove, remove_async, key))},
      {"put-or-compare-and-remove",
       either(data, TWINS(put_if_absent, put_if_absent_async, key, data.value(n)),
              TWINS(remove, remove_async, key, data.value(n)))},
      {"put-or-evict",
       either(data, TWINS(put, put_async, key, data.value(n)), TWINS(evict, evict_async, key))}};
}

drivers bulk_operations(const city_set& data) {
  const auto batch = [&](std::size_t first, auto make) {
    return std::views::iota(first, first + batch_keys) |
           std::views::transform([&data, make](std::size_t n) { return make(n % data.size()); });
  };
  const auto keys = [=, &data](std::size_t first) {
    return batch(first, [&](std::size_t n) { return data.key(n); });
  };
  const auto entries = [=, &data](std::size_t first) {
    return batch(first, [&](std::size_t n) { return std::pair{data.key(n), data.value(n)}; });
  };
  const auto processors = [=, &data](std::size_t first) {
    return batch(first, [&](std::size_t n) { return std::pair{data.key(n), raise{}}; });
  };
  const auto is_whole = [&](std::size_t, const auto& found) {
    return found.size() == std::min(batch_keys, data.size());
  };
  return {{"execute-on-keys",
           twins(data, TWINS(execute_on_keys, submit_to_keys, keys(n), raise{}), is_whole)},
          {"execute-on-each",
           twins(data, TWINS(execute_on_each, submit_to_each, processors(n)), is_whole)},
          {"get-all", twins(data, TWINS(get_all, get_all_async, keys(n)), is_whole)},
          {"put-all", twins(data, TWINS(put_all, put_all_async, entries(n)))},
          {"put-or-remove-all", either(data, TWINS(put_all, put_all_async, entries(n)),
                                       TWINS(remove_all, remove_all_async, keys(n)))},
          {"put-or-evict-all", either(data, TWINS(put_all, put_all_async, entries(n)),
                                      TWINS(evict_all, evict_all_async))},
          {"put-or-clear",
           either(data, TWINS(put_all, put_all_async, entries(n)), TWINS(clear, clear_async))}};
}

drivers whole_map_operations(const city_set& data) {
  const auto size = std::ssize(data);
  const auto width = std::min(range_entries, size);
  const auto range = [=](std::size_t n) {
    const auto first = static_cast<std::int64_t>(n) % (size - width + 1);
    return ordered_index(population).between(first, first + width - 1);
  };
  const auto has = [](std::int64_t count) {
    return [=](std::size_t, const std::vector<city>& found) { return std::ssize(found) == count; };
  };
  const auto is = [](std::int64_t expected) {
    return [=](std::size_t, auto answer) { return std::cmp_equal(answer, expected); };
  };
  const auto with_count = [](std::size_t n) { return hash_index(population).equals(n); };
  const auto in_pages = [&](auto open) {
    return twins(
        data, [=](const auto& in, const auto&...) { return std::ranges::distance(open(in)); },
        [=](const auto& in, const auto&...) { return count_items(open(in)); }, is(size));
  };
  return {
      {"execute-on-entries",
       twins(data, TWINS(execute_on_entries, submit_to_entries, raise_quietly{}),
             [](std::size_t, const auto& failures) { return failures.empty(); })},
      {"size", twins(data, TWINS(size, size_async), is(size))},
      {"execute-in-pages",
       in_pages([](const city_map& in) { return in.execute_in_pages(page_size, raise{}); })},
      {"pages", in_pages([](const city_map& in) { return in.query().pages(page_size); })},
      {"journal",
       twins(
           data, [](const auto& in, const auto&...) { return count_events(in); },
           [](const auto& in, const auto&...) { return count_events_async(in); }, is(size))},
      {"look-up", twins(data,
                        TWINS(query(with_count(n)).values().to_vector,
                              query(with_count(n)).values().to_vector_async),
                        has(1))},
      {"count", twins(data, TWINS(query(is_round{}).count, query(is_round{}).count_async),
                      is((size + 99) / 100))},
      {"filter", twins(data,
                       TWINS(query(is_round{}).values().to_vector,
                             query(is_round{}).values().to_vector_async),
                       has((size + 99) / 100))},
      {"range",
       twins(data,
             TWINS(query(range(n)).values().to_vector, query(range(n)).values().to_vector_async),
             has(width))},
      {"aggregate", twins(data,
                          TWINS(query().select(population).aggregate,
                                query().select(population).aggregate_async, aggregates::summing{}),
                          is(size * (size - 1) / 2))}};
}

} // namespace

drivers city_operations(const city_set& data) {
  auto all = key_operations(data);
  all.merge(bulk_operations(data));
  all.merge(whole_map_operations(data));
  all.merge(node_operations(data));
  all.merge(job_operations(data));
  return all;
}

std::optional<std::size_t> growth_by(const std::string& operation, std::size_t entries) {
  if (operation.starts_with("put-or-"))
    return std::nullopt;
  if (operation == "execute-on-entries" || operation == "execute-in-pages")
    return entries;
  if (operation == "execute-on-keys" || operation == "execute-on-each")
    return std::min(batch_keys, entries);
  const auto raising = {"execute", "compute", "renew", "edit-in-place", "offloaded", "neighbor"};
  return std::ranges::count(raising, operation);
}

} // namespace partita::apps
