// Calls of every shape under every fault. They must be linearizable, apply once and in order, and
// leave equal copies, and the cluster must work again once it has healed.

#include "features.hpp"
#include "scenario.hpp"

#include <regex>

namespace soak {
namespace {

namespace harness = partita::harness;
using namespace std::chrono_literals;
using list = std::vector<int>;
using lists = partita::map<int, list>;

constexpr int keys = 5;
constexpr int calls = 60;

/// Gives the list's length. No token is used twice, and 0 only reads.
struct append {
  int token = 0;

  std::size_t operator()(partita::entry<int, list>& e) const {
    if (token != 0 && !e.exists())
      e.set({});
    if (token != 0)
      e.edit().push_back(token);
    return e.exists() ? e.value().size() : 0;
  }
  void serialize(auto& ar, unsigned) { ar & token; }
};

/// Backups get it wrong, and have to be repaired.
struct append_erratically : append {
  static append backup() { return {-1}; }
};

struct append_offloaded : append {
  static constexpr bool offload = true;
};

/// The key's neighbor gets the token too.
struct append_twice {
  append once;

  std::size_t operator()(partita::entry<int, list>& e) const {
    once(e.neighbor<int, list>("neighbors", e.key()));
    return once(e);
  }
  void serialize(auto& ar, unsigned) { ar & once; }
};

/// A backing store that keeps the latest write by its stamp.
struct database {
  static inline thread_local std::map<int, std::pair<partita::timestamp, list>> rows;

  static std::optional<list> load(const int& key) { return rows.at(key).second; }
  static void store(int key, const list& value, partita::timestamp stamp) {
    if (auto& row = rows[key]; row.first <= stamp)
      row = {stamp, value};
  }
  static void erase(int /*key*/) { throw std::logic_error{"no list is removed"}; }
};

enum class variety : std::uint8_t { plain, with_neighbors, backed };

partita::map_options options_for(variety kind, int backups) {
  partita::map_options options{.backups = backups, .journal = kind == variety::plain ? 0U : 1024U};
  if (kind == variety::backed) {
    database::rows.clear();
    options.idle_limit = 1s;
    options.max_entries = 3;
    options.store = partita::backed_by(database{});
  }
  return options;
}

class run_of {
public:
  run_of(harness::cluster& sim, int backups, variety kind) : sim_(sim), kind_(kind), history_(sim) {
    for (auto* node : {&sim.client(), &sim.node(0), &sim.node(1)})
      maps_.push_back(node->map<int, list>("lists", options_for(kind, backups)));
    if (kind != variety::plain) {
      neighbors_ =
          std::make_unique<lists>(sim.client().map<int, list>("neighbors", {.backups = backups}));
      seen_ = std::make_unique<mirror<list>>(sim, maps_.front());
      beside_ = std::make_unique<side_maps>(sim, backups);
    }
    for (int key = 0; key < keys; ++key)
      maps_.front().put(key, {});
  }

  void operator()() {
    sim_.start_faults();
    for (int token = 1; token <= calls; ++token) {
      call(token);
      if (beside_)
        beside_->step();
      const std::array<harness::duration, 6> pauses{0us, 0us, 100us, 1ms, 20ms, 700ms};
      sim_.advance(pauses.at(sim_.random(pauses.size())));
    }
    sim_.stop_faults();
    sim_.advance(11s);
    sim_.settle();
    for (const auto& each : writes_)
      sim_.expect(each.end.ready(), "a call is past its deadline");

    const bool has_majority = sim_.client().health().has_majority;
    sim_.expect(has_majority || may_have_lost_majority() || is_client_stranded(),
                "the cluster has no majority");
    if (has_majority && first_alive())
      check_lists();
    if (has_majority && first_alive() && beside_)
      beside_->check();
    sim_.expect(history_.check(
        std::size_t{0}, [](std::size_t& length, bool writes) { return length += writes ? 1 : 0; }));
    sim_.expect(sim_.check_copies());
    if (const auto survivor = first_alive(); survivor && !is_client_stranded())
      check_progress(*survivor, has_majority);
  }

private:
  struct write {
    int token;
    std::size_t caller;
    std::optional<int> key;
    partita::future<void> end;
    bool is_twice = false;
  };

  bool may_have_lost_majority() const {
    const auto killed = count("is killed");
    const bool has_three_voters = sim_.size() - count("starts") > 2 && count("to leave") == 0;
    return std::cmp_greater(killed, has_three_voters ? 1 : 0) || have_all_left();
  }

  /// Whether every seed and every member that it has heard of is gone, which no node survives.
  bool is_client_stranded() const {
    const auto known = sim_.client().members();
    const auto founders = sim_.size() - count("starts");
    for (std::size_t member = 0; member < sim_.size(); ++member) {
      const auto name = fmt::format("member {}", member);
      if (sim_.is_alive(member) &&
          (member < founders || std::ranges::contains(known, name, &partita::member::name)))
        return false;
    }
    return true;
  }

  /// The last to go have nobody to hand over to, even if one that is voted out is still alive.
  bool have_all_left() const {
    return std::ranges::any_of(sim_.trace().events(), [](const harness::event& e) {
      return e.text.contains(": 0 members");
    });
  }

  /// The same for some of them: the members have become fewer while all were leaving, before one
  /// that came too late for their partitions.
  bool have_the_last_begun_to_go() const {
    static const std::regex decided{R"(decision of version (\d+): (\d+) members, \2 leaving)"};
    std::map<int, int> members;
    for (const auto& each : sim_.trace().events())
      if (std::smatch found; std::regex_search(each.text, found, decided))
        members[std::stoi(found[1])] = std::stoi(found[2]);
    return std::ranges::any_of(members, [&](const auto& version) {
      const auto next = members.find(version.first + 1);
      return next != members.end() && next->second < version.second;
    });
  }

  void call(int token) {
    const auto caller = sim_.random(maps_.size());
    const auto& map = maps_[caller];
    const auto key = static_cast<int>(sim_.random(keys));
    const auto name = std::to_string(key);
    const auto forget = [](const auto&) {};
    const auto shape = sim_.random(20);
    const auto write_with = [&](auto processor) {
      const auto made = history_.record(name, true, map.submit_to_key(key, processor));
      writes_.push_back({token, caller, key, made.then(forget),
                         std::is_same_v<decltype(processor), append_twice>});
    };
    const bool is_plain = kind_ == variety::plain || sim_.random(2) == 0;
    if (shape < 5) {
      history_.record(name, false, map.submit_to_key(key, append{}));
    } else if (shape == 5 && kind_ != variety::backed) {
      write_with(append_erratically{{token}});
    } else if (shape == 6) {
      // A scan would meet only what a backed map has in memory.
      const auto to_all = [&](auto processor) {
        return kind_ == variety::backed ? map.submit_to_keys(std::views::iota(0, keys), processor)
                                        : map.submit_to_entries(processor);
      };
      const auto scan = is_plain ? to_all(append{token}) : to_all(append_offloaded{{token}});
      for (int each = 0; each < keys; ++each)
        history_.record(std::to_string(each), true,
                        scan.then([=](const partita::results<int, std::size_t>& all) {
                          return all.at(each).value();
                        }));
      writes_.push_back({token, caller, std::nullopt,
                         scan.then([](const partita::results<int, std::size_t>& all) {
                           if (const auto failure = all.first_error())
                             throw failure->with(partita::outcome::unknown);
                         })});
    } else if (is_plain) {
      write_with(append{token});
    } else if (shape % 2 == 0 || kind_ == variety::backed) {
      write_with(append_offloaded{{token}});
    } else {
      write_with(append_twice{{token}});
    }
  }

  /// Its events, its neighbor and its row in the database agree with a list.
  void check_features(int key, const list& tokens) {
    sim_.advance(50ms);
    const auto& heard = seen_->values[key];
    sim_.expect(seen_->was_reset || heard == tokens || (!heard && kind_ == variety::backed),
                fmt::format("key {} is not what its events say", key));
    if (kind_ == variety::backed)
      return sim_.expect(database::rows.at(key).second == tokens,
                         fmt::format("key {} differs from its row", key));
    auto twice = tokens;
    std::erase_if(twice, [&](int token) {
      return !std::ranges::find(writes_, token, &write::token)->is_twice;
    });
    sim_.expect(neighbors_->get(key).value_or(list{}) == twice,
                fmt::format("key {} has changed without its neighbor", key));
  }

  void check_lists() {
    for (int key = 0; key < keys; ++key) {
      if (maps_.front().holders_of(key).empty()) {
        sim_.expect(count("is killed") != 0 || have_all_left() || have_the_last_begun_to_go(),
                    "a partition is lost, and nobody was killed");
        continue;
      }
      const auto tokens = maps_.front().get(key).value();
      history_.end(history_.begin(std::to_string(key), false), tokens.size());
      if (seen_)
        check_features(key, tokens);
      std::vector<list::const_iterator> latest(maps_.size(), tokens.begin());
      for (const auto& [token, caller, target, end, is_twice] : writes_) {
        if (target.value_or(key) != key)
          continue;
        const auto [least, most] = times_to_apply(end);
        const auto times = std::ranges::count(tokens, token);
        const auto at = std::ranges::find(tokens, token);
        sim_.expect(times >= least && times <= most,
                    fmt::format("key {} has token {} {} times", key, token, times));
        sim_.expect(times == 0 || std::exchange(latest[caller], at) <= at,
                    fmt::format("key {} has token {} out of order", key, token));
      }
    }
  }

  static std::pair<int, int> times_to_apply(const partita::future<void>& end) try {
    end.get();
    return {1, 1};
  } catch (const partita::error& failure) {
    return {0, failure.outcome() == partita::outcome::unknown ? 1 : 0};
  }

  void check_progress(std::size_t survivor, bool has_majority) {
    if (!has_majority) {
      sim_.node(survivor).recover_majority();
      sim_.advance(3s);
    }
    if (!first_alive())
      return;
    sim_.client().reset_lost_partitions();
    sim_.settle();
    sim_.expect(sim_.client().health().is_settled(), "the partitions have not been repaired");
    sim_.expect(sim_.client().members().size() == sim_.size() - count("is killed") - count("stops"),
                "a member has not come back");
    for (int key = 0; key < keys; ++key)
      maps_.front().put(key, {});
    sim_.expect(sim_.check_copies());
  }

  /// One that has been started may never have got in.
  std::optional<std::size_t> first_alive() const {
    for (std::size_t member = 0; member < sim_.size(); ++member)
      if (sim_.is_alive(member) && sim_.has_joined(member))
        return member;
    return std::nullopt;
  }

  /// The events on members whose text ends so.
  std::size_t count(std::string_view what) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(sim_.trace().events(), [&](const harness::event& e) {
          return e.from && !e.to && e.text.ends_with(what);
        }));
  }

  harness::cluster& sim_;
  variety kind_;
  harness::history<bool, std::size_t> history_;
  std::vector<lists> maps_;
  std::vector<write> writes_;
  std::unique_ptr<lists> neighbors_;
  std::unique_ptr<mirror<list>> seen_;
  std::unique_ptr<side_maps> beside_;
};

} // namespace

void run_calls(harness::cluster& sim, int backups) {
  run_of{sim, backups, variety::plain}();
}

void run_features(harness::cluster& sim, int backups) {
  run_of{sim, backups, sim.seed() / 90 % 2 == 0 ? variety::with_neighbors : variety::backed}();
}

} // namespace soak
