#pragma once

#include <partita/harness.hpp>

namespace soak {

/// A map as its events tell of it. Each must start from the value that the one before has left.
template <class V>
class mirror {
public:
  mirror(partita::harness::cluster& sim, const partita::map<int, V>& map)
      : listener_(map.changes().listen([this, &sim](const partita::event<int, V>& e) {
          sim.expect(e.kind != partita::event_kind::lost, "events are lost");
          was_reset |= e.is_gap();
          sim.expect(was_reset || std::exchange(values[e.key], e.value) == e.old_value,
                     fmt::format("an event of key {} is missing, repeated or early", e.key));
        })) {}

  std::map<int, std::optional<V>> values;
  bool was_reset = false;

private:
  partita::listener listener_;
};

/// Maps beside the lists, whose entries expire, are evicted, refused, indexed and destroyed.
class side_maps {
public:
  side_maps(partita::harness::cluster& sim, int backups);

  /// Makes one call.
  void step();
  /// Requires that the cluster has healed, and has a majority.
  void check();

private:
  struct watched {
    watched(partita::harness::cluster& sim, std::string_view name,
            const partita::map_options& options)
        : map(sim.client().map<int, int>(name, options)), seen(sim, map) {}

    partita::map<int, int> map;
    mirror<int> seen;
  };

  void check(watched& each);
  void check_memory();

  partita::harness::cluster& sim_;
  watched leases_;
  watched cache_;
  watched full_;
  partita::map<int, int> doomed_;
  /// A cache that takes the members to their limit, if they have one.
  partita::map<int, std::string> ballast_;
  partita::future<void> destruction_;
  bool is_doomed_ = false;
};

} // namespace soak
