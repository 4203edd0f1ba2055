#pragma once

#include "partita/cluster/membership/custody.hpp"
#include "partita/cluster/membership/steward.hpp"

namespace partita::detail {

/// A node's part in its cluster: it founds or finds one, watches the leader or is watched by it,
/// and brings the node's wishes to the cluster map.
///
/// Silence is counted in its own alarms, so neither a jump of the clock nor its own pause makes it
/// suspect anyone.
class membership {
public:
  static constexpr std::chrono::milliseconds heartbeat_period{250};

  struct setup {
    member self;
    /// Sorted. The first founds the cluster.
    std::vector<std::string> seeds;
    bool join_only = false;
    std::size_t partitions = 0;
    std::chrono::milliseconds failure_timeout{};
    std::vector<type_id> types;
    std::uint64_t seed = 0;
    /// Null if the voters decide on the map. It takes the place of the seeds too.
    detail::keeper* keeper = nullptr;
  };

  /// What the node is to do after it has given the membership an event.
  struct orders {
    /// Null until it has been in a cluster.
    map_version map;
    /// The addresses to keep connections to.
    std::set<std::string> addresses;
    /// If set, it replaces the time until `on_alarm`.
    std::optional<std::chrono::milliseconds> alarm;
  };

  membership(setup given, post& out);

  void on(member_id from, const wire::control& message);
  void on(const keeper::reading& reading);
  void on_link_up(member_id peer);
  void on_link_down(member_id peer);
  void on_refused(const std::string& address, const std::string& why);
  void on_alarm();

  /// The node's wishes, to add to. Each is dropped once the map shows it.
  wire::petition& wishes() noexcept { return has_new_wishes_ = true, wishes_; }

  /// Takes the cluster over with the nodes that it reaches, whatever the others have decided.
  void recover();

  /// Follows each of the above, and is repeated for as long as it gives a new map.
  orders proceed();

  std::optional<member_id> leader() const noexcept { return agreement_.leader(); }
  bool has_leader() const noexcept { return agreement_.leader().has_value(); }
  /// Whether it has long had none.
  bool is_stranded() const noexcept {
    return !has_leader() && clock_ - last_led_ > 5 * setup_.failure_timeout;
  }
  /// Whether it has wished to leave, and is out.
  bool has_left() const;
  /// The same, or else it has long had no leader to let it out.
  bool may_stop() const;
  /// Why it will not be let in, if so.
  const std::optional<std::string>& refusal() const noexcept { return refusal_; }
  /// What keeps it from joining, as far as it knows.
  std::string hindrance() const;

private:
  void on(member_id from, const wire::knock& knock);
  void on(member_id from, const wire::referral& referral);
  void on(member_id from, const wire::rejection& rejection);
  void on(member_id from, const wire::petition& petition);

  member_id self() const noexcept { return setup_.self.id; }
  bool is_in() const noexcept;
  bool wants_in() const;
  wire::petition petition(bool to_join) const;
  bool may_found() const noexcept;
  std::chrono::milliseconds knock_period() const noexcept;
  void knock_at(member_id peer) const;
  cluster_map founding_map(std::span<const member> founders);
  void found_if_pledged();
  void watch_followers();
  bool is_cut_off(const member_list& suspects);
  void take_in(dossier& file, wire::petition latest);
  void lead();
  std::optional<std::chrono::milliseconds> next_alarm();
  void drop_granted_wishes(const cluster_map& map);
  std::set<std::string> addresses() const;

  const setup setup_;
  const std::uint64_t seeds_hash_;
  dice dice_;
  agreement agreement_;
  std::optional<custody> custody_;
  std::set<member_id> links_;
  /// Those whose connection has closed, since it was last up.
  std::set<member_id> closed_;

  /// The map of a cluster that has not let it in yet.
  std::optional<cluster_map> heard_of_;
  std::map<member_id, wire::pledge> pledges_;
  std::optional<std::string> refusal_;
  std::optional<std::string> last_refusal_;

  wire::petition wishes_;
  bool has_new_wishes_ = false;
  /// As of the last `proceed`.
  map_version known_map_;
  std::optional<member_id> known_leader_;
  member_id former_leader_{};

  /// The time that its alarms have counted, what the next will add, and when things last happened.
  std::chrono::milliseconds clock_{};
  std::optional<std::chrono::milliseconds> alarm_;
  std::chrono::milliseconds last_knock_{};
  std::chrono::milliseconds last_led_{};
  std::chrono::milliseconds last_closed_{};
  std::map<member_id, std::chrono::milliseconds> last_heard_;

  /// The leader's.
  dossiers dossiers_;
  std::chrono::milliseconds last_beat_{};
  bool has_news_ = false;
  bool has_finished_moves_ = false;
};

} // namespace partita::detail
