#include "features.hpp"

#include <thread>

namespace partita::apps {
namespace {

constexpr std::size_t batch_keys = 1000;
constexpr std::int64_t range_entries = 10'000;
constexpr auto population = field<&city::population>;

struct grow_and_renew {
  std::int64_t operator()(entry<std::string, city>& e) const {
    e.expire_after(std::chrono::hours{1});
    return grow{1}(e);
  }
};

struct grow_in_place : grow {
  static constexpr bool in_place = true;
  static constexpr bool deterministic = true;
};

template <class P>
future<std::int64_t> submit(const target& on, const std::string& key) {
  return on.cities.submit_to_key(key, P{});
}

void require(bool holds, const char* otherwise) {
  if (!holds)
    throw std::runtime_error{otherwise};
}

} // namespace

feature_rounds::feature_rounds(const node& grid, std::string name, std::size_t entries)
    : name_(std::move(name)),
      on_{grid,
          grid.map<std::string, city>(name_, {.journal = name_ == "listener" ? 1000U : 0U}),
          {}} {
  const auto province = name_ == "large-edit" ? std::string(100'000, 'x') : "Ontario";
  while (on_.keys.size() < entries) {
    std::vector<std::pair<std::string, city>> batch;
    while (batch.size() < batch_keys && on_.keys.size() < entries) {
      const auto number = std::ssize(on_.keys);
      const auto& key = on_.keys.emplace_back(fmt::format("city-{}", number));
      batch.emplace_back(key, city{key, province, number});
      total_ += number;
    }
    on_.cities.put_all(batch);
  }
  if (name_ == "listener")
    listener_ = on_.cities.changes().listen([this](const event<std::string, city>& e) {
      if (e.old_value && e.value && e.old_value->population + 1 == e.value->population)
        --unheard_;
    });
}

double feature_rounds::run(clock::time_point until) {
  const auto start = clock::now();
  const auto seconds = [&] { return std::chrono::duration<double>{clock::now() - start}.count(); };
  const auto repeat = [&](auto step) {
    int times = 0;
    for (; times == 0 || clock::now() < until; ++times)
      (this->*step)();
    return times / seconds();
  };
  if (name_ == "range" || name_ == "aggregate")
    return 1000 / (name_ == "range" ? repeat(&feature_rounds::query_range)
                                    : repeat(&feature_rounds::aggregate));
  if (name_ == "put-all" || name_ == "get-all")
    return batch_keys *
           repeat(name_ == "put-all" ? &feature_rounds::put_batch : &feature_rounds::get_batch);
  const std::map<std::string, submitter> writers{{"expiry", submit<grow_and_renew>},
                                                 {"listener", submit_grow},
                                                 {"large-edit", submit<grow_in_place>}};
  const auto calls = static_cast<double>(write(writers.at(name_), until));
  const auto rate = calls / seconds();
  aggregate();
  return rate;
}

std::size_t feature_rounds::write(submitter submit, clock::time_point until) {
  const auto calls = call_with_futures(on_, until, nullptr, submit);
  total_ += static_cast<std::int64_t>(calls);
  if (name_ != "listener")
    return calls;
  for (unheard_ += calls; unheard_ != 0; std::this_thread::sleep_for(std::chrono::milliseconds{1}))
    require(clock::now() < until + std::chrono::minutes{1}, "the listener has missed events");
  return calls;
}

void feature_rounds::query_range() {
  const auto count = std::min(range_entries, std::ssize(on_.keys));
  const auto first = static_cast<std::int64_t>(
      dice_.roll() % (on_.keys.size() - static_cast<std::size_t>(count) + 1));
  const auto wanted = ordered_index(population).between(first, first + count - 1);
  require(std::ssize(on_.cities.query(wanted).values().to_vector()) == count,
          "the range has other cities");
}

void feature_rounds::aggregate() const {
  require(on_.cities.query().select(population).aggregate(aggregates::summing{}) == total_,
          "the populations have another sum");
}

std::span<const std::string> feature_rounds::next_batch() {
  const auto count = std::min(batch_keys, on_.keys.size());
  return std::span{on_.keys}.subspan(dice_.roll() % (on_.keys.size() - count + 1), count);
}

void feature_rounds::put_batch() {
  on_.cities.put_all(next_batch() | std::views::transform([](const std::string& key) {
                       return std::pair{key, city{key, "Ontario", 0}};
                     }));
}

void feature_rounds::get_batch() {
  require(on_.cities.get_all(next_batch()).size() == std::min(batch_keys, on_.keys.size()),
          "cities are missing");
}

} // namespace partita::apps
