#pragma once

// The kinds of entry. Each has a count, which starts as the entry's number.

#include "../support/city.hpp"
#include "traffic.hpp"

#include <boost/serialization/map.hpp>
#include <boost/serialization/vector.hpp>

namespace partita::apps {

struct address {
  std::string tenant;
  std::int64_t id = 0;
  std::int32_t shelf = 0;

  void serialize(auto& ar, unsigned) { ar & tenant & id & shelf; }
};

struct order {
  struct line {
    std::string article;
    std::vector<std::int64_t> prices;

    void serialize(auto& ar, unsigned) { ar & article & prices; }
  };

  std::vector<line> lines;
  std::map<std::string, std::string> tags;
  std::int64_t revision = 0;

  void serialize(auto& ar, unsigned) { ar & lines & tags & revision; }
};

template <class Value>
auto& count_of(Value& value) noexcept {
  if constexpr (requires { value.population; })
    return value.population;
  else if constexpr (requires { value.revision; })
    return value.revision;
  else
    return value;
}

template <class K>
K key_with(std::int64_t number) {
  if constexpr (std::is_same_v<K, address>)
    return {fmt::format("tenant-{}", number % 100), number, static_cast<std::int32_t>(number % 7)};
  else if constexpr (std::is_same_v<K, std::string>)
    return fmt::format("city-{}", number);
  else
    return number;
}

/// What all values are copied from.
template <class V>
V model_value(std::size_t bytes) {
  V made{};
  if constexpr (std::is_same_v<V, city>) {
    made = {"city-123456", std::string(bytes, 'x')};
  } else if constexpr (std::is_same_v<V, order>) {
    for (std::int64_t i = 0; i < 10; ++i) {
      made.lines.push_back({fmt::format("article-{}", i), {i, 2 * i, 3 * i}});
      made.tags[fmt::format("tag-{}", i / 2)] = "value";
    }
  }
  return made;
}

/// What `grow` is to a city.
struct raise {
  std::int64_t by = 1;

  std::int64_t operator()(auto& e) const { return count_of(e.edit()) += by; }
  void serialize(auto& ar, unsigned) { ar & by; }
};

/// A backing store that takes no time, so that only the grid's is measured.
struct void_store {
  static std::optional<city> load(const std::string& /*key*/) { return std::nullopt; }
  static void store(const std::string& /*key*/, const city& /*value*/) {}
  static void erase(const std::string& /*key*/) {}
};

inline map_options options_for(const traffic& how) {
  map_options options{.backups = std::stoi(how["backups"])};
  if (how["map"] == "journal")
    options.journal = 1000;
  if (how["map"] == "store")
    options.store = backed_by(void_store{});
  if (how["map"] == "cache") {
    options.cache = true;
    options.max_entries = how.number("entries");
  }
  return options;
}

/// The maps of a workload, which share its entries, and go with it.
template <class K, class V>
class data_set {
public:
  data_set(const node& from, const traffic& how) : model_(model_value<V>(how.number("bytes"))) {
    while (maps_.size() < how.number("maps"))
      maps_.push_back(from.map<K, V>(fmt::format("map-{}", maps_.size()), options_for(how)));
    keys_.resize(how.number("entries"));
    for (std::int64_t number = 0; auto& key : keys_)
      key = key_with<K>(number++);
  }

  void load() const {
    constexpr std::size_t at_once = 20 * batch_keys;
    for (std::size_t first = 0; first < maps_.size(); ++first) {
      for (auto number = first; number < size();) {
        std::vector<std::pair<K, V>> batch;
        for (; number < size() && batch.size() < at_once; number += maps_.size())
          batch.emplace_back(key(number), value(number));
        maps_[first].put_all(batch);
      }
    }
  }

  void destroy() const { std::ranges::for_each(maps_, &map<K, V>::destroy); }

  std::int64_t total() const {
    std::int64_t sum = 0;
    for (const auto& each : maps_)
      sum += each.query().aggregate(
          aggregates::summing{[](const auto& row) { return count_of(row.second); }});
    return sum;
  }

  std::size_t size() const noexcept { return keys_.size(); }
  const map<K, V>& map_of(std::size_t number) const {
    return maps_[maps_.size() == 1 ? 0 : number % maps_.size()];
  }
  const K& key(std::size_t number) const { return keys_[number]; }
  V value(std::size_t number) const {
    auto made = model_;
    count_of(made) = static_cast<std::int64_t>(number);
    return made;
  }

private:
  V model_;
  std::vector<map<K, V>> maps_;
  std::vector<K> keys_;
};

} // namespace partita::apps
