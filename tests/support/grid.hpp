#pragma once

#include "../../apps/support/child.hpp"
#include "catch.hpp"

#include <partita/partita.hpp>

#include <condition_variable>

namespace test {

using partita::errc;
using partita::outcome;
using counter = partita::entry<std::string, std::int64_t>;
using counters = partita::map<std::string, std::int64_t>;

struct add {
  std::int64_t amount = 1;

  std::int64_t operator()(counter& e) const {
    e.set((e.exists() ? e.value() : 0) + amount);
    return e.value();
  }
  void serialize(auto& ar, unsigned) { ar & amount; }
};

/// "key-0" and up.
std::vector<std::string> keys(std::size_t count);

/// The first of `keys` whose holders start with the members at `indexes`.
std::string key_held_by(const counters& map, std::initializer_list<std::size_t> indexes);

/// What each copy holds for `key`.
template <class K, class V>
std::vector<std::optional<V>> copies(const partita::map<K, V>& map,
                                     const std::type_identity_t<K>& key) {
  std::vector<std::optional<V>> values;
  for (auto& copy : map.copies_of(key))
    values.push_back(std::move(copy.value));
  return values;
}

/// `count` copies that hold `value`.
inline std::vector<std::optional<std::int64_t>> held(std::size_t count,
                                                     std::optional<std::int64_t> value) {
  std::vector copies(count, value);
  return copies;
}

/// A logger whose lines a test can read.
class log_book {
public:
  log_book();

  const std::shared_ptr<spdlog::logger>& logger() const noexcept { return logger_; }

  /// The warnings and errors that mention `part`.
  std::size_t count(std::string_view part = "") const;

private:
  std::function<std::vector<std::string>()> lines_;
  std::shared_ptr<spdlog::logger> logger_;
};

/// Members in this process, linked by TCP.
class grid {
public:
  explicit grid(std::size_t members = 3, partita::config settings = {});

  partita::node& operator[](std::size_t index) { return nodes_.at(index).value(); }

  counters open(std::size_t index = 0, int backups = 1) {
    return (*this)[index].map<std::string, std::int64_t>(fmt::format("counters-{}", backups),
                                                         {.backups = backups});
  }

  /// Stops a member with no hand-over.
  void stop(std::size_t index);

  std::uint64_t repairs() const;

  log_book log;

private:
  std::vector<std::optional<partita::node>> nodes_;
};

/// Holds every `wait_at_gate` from when it is made until it is opened or destroyed.
class gate {
public:
  gate();
  gate(const gate&) = delete;
  gate& operator=(const gate&) = delete;
  ~gate() { open(); }

  static void open();
  static void pass();
  /// How many have arrived since it was made.
  static int arrivals();
};

/// Adds one, once the gate is open.
struct wait_at_gate {
  std::int64_t operator()(counter& e) const {
    gate::pass();
    return add{1}(e);
  }
};

} // namespace test
