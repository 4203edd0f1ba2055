#pragma once

#include "partita/actors/node.hpp"
#include "partita/actors/runtime/caf.hpp"
#include "partita/harness/options.hpp"
#include "partita/harness/verdict.hpp"

namespace partita {
namespace detail {

class driver;
class fault_dealer;
class simulation;
struct snare;

/// The duty to end a future. If it is dropped, the future ends with `closed`.
template <class R>
class pledge {
public:
  explicit pledge(std::shared_ptr<executor> home) { state->home = std::move(home); }
  pledge(const pledge&) = delete;
  pledge& operator=(const pledge&) = delete;
  ~pledge() {
    if (!state->is_done())
      state->complete(error{errc::closed, "the member or the cluster has ended", outcome::unknown});
  }

  const std::shared_ptr<promised<R>> state = std::make_shared<promised<R>>();
};

} // namespace detail

namespace harness {

/// Numbers of members.
using group = std::vector<std::size_t>;

class cluster;

/// A handle to what waits for one message.
class trap {
public:
  bool has_sprung() const noexcept;

  /// Runs the cluster until it has.
  void wait() const;

  /// Lets a message that is held go on, or stops waiting for one.
  void release() const;

private:
  friend class cluster;

  trap(detail::simulation* world, std::shared_ptr<detail::driver> runs,
       std::shared_ptr<detail::snare> state)
      : world_(world), runs_(std::move(runs)), state_(std::move(state)) {}

  /// Gone once `runs_` has retired.
  detail::simulation* world_;
  std::shared_ptr<detail::driver> runs_;
  std::shared_ptr<detail::snare> state_;
};

/// Real members on a simulated scheduler, clock and network, all in the thread that makes it.
///
/// Nothing happens unless that thread runs the cluster, which every blocking call does. A wait that
/// can never end throws `stuck`. Members are numbered from 0, and any other number throws
/// `invalid_argument`. When the cluster ends, no continuation, coroutine or user's actor runs
/// again.
class cluster {
public:
  explicit cluster(options settings = {});
  cluster(const cluster&) = delete;
  cluster& operator=(const cluster&) = delete;
  ~cluster();

  // Members

  /// How many have been started, the dead among them.
  std::size_t size() const noexcept;
  partita::node& node(std::size_t member);
  /// A node with no data, which joins when it is first asked for. Its number is `the_client`.
  partita::node& client();
  /// Starts a member, runs the cluster until that has joined, and gives its number.
  std::size_t add();
  /// Runs the cluster until the member has handed over and stopped.
  void leave(std::size_t member);
  bool is_alive(std::size_t member) const;
  /// False only for one that `explore` has added, and that is still waiting.
  bool has_joined(std::size_t member) const;
  bool is_frozen(std::size_t member) const;

  template <class K, class V>
  std::size_t primary_of(const map<K, V>& in, const std::type_identity_t<K>& key) const {
    return numbers_of(in.holders_of(key)).front();
  }

  template <class K, class V>
  group backups_of(const map<K, V>& in, const std::type_identity_t<K>& key) const {
    const auto holders = numbers_of(in.holders_of(key));
    return {holders.begin() + 1, holders.end()};
  }

  /// Sends a request to one of your actors, from its own member. `R` is the answer's one type.
  template <class R = void, class Actor, class... Args>
  future<R> request(const Actor& receiver, Args... message);

  // Running

  /// Delivers `count` messages, from the network or from a mailbox, or fewer if no more are under
  /// way. Gives their number.
  std::size_t step(std::size_t count = 1);

  /// Runs all that is due in the next `span` of virtual time.
  void advance(duration span);

  /// Runs until no work or migration is left but what a fault holds back.
  void settle();

  void run_until(const std::function<bool()>& is_reached);

  /// Ends after `span` of virtual time.
  future<void> after(duration span);

  /// The virtual time since the start.
  duration now() const noexcept;

  /// A number below `bound` that the seed fixes.
  std::uint64_t random(std::uint64_t bound);

  std::uint64_t seed() const noexcept;

  harness::traffic traffic() const noexcept;

  // Faults. Those on a member that is dead do nothing.

  /// As `kill -9` does. The member's own calls end at once.
  void kill(std::size_t member);

  /// As `SIGSTOP` does. The member's clocks go on.
  void freeze(std::size_t member);
  void thaw(std::size_t member);

  /// Holds back all that the two groups send each other. A member in neither reaches both.
  void split(const group& one, const group& other);
  void split_one_way(const group& from, const group& to);

  /// Adds `extra` to the time that each message takes in that direction.
  void delay(std::size_t from, std::size_t to, duration extra);

  /// Ends the connections between two members, at a random byte of what is under way.
  void cut(std::size_t one, std::size_t other);

  /// Holds the next such message just before it arrives, and with it all that follows on its
  /// connection in that direction.
  trap hold_next(message_filter which);

  /// Ends the connection of the next such message, after `bytes` of that or in a random place.
  trap cut_next(message_filter which, std::optional<std::size_t> bytes = {});

  /// Sets how far the member's wall clock is ahead.
  void skew(std::size_t member, duration offset);

  /// Moves the member's wall clock. Forwards, its deadlines and timeouts come that much sooner too.
  void jump(std::size_t member, duration span);

  /// Ends every split, delay and trap, or the splits between two groups.
  void heal();
  void heal(const group& one, const group& other);

  // For `explore`, which strikes only between the two. Without them it may strike anywhere.

  void start_faults();
  /// Also heals, and thaws every member.
  void stop_faults();

  // Checks

  /// Settles, and compares every entry of every map on its living primary and backups.
  verdict check_copies();

  /// The chunks of jobs' writes that living members hold, and that are not yet applied or dropped.
  std::size_t staged_writes() const;

  /// Throws `unmet_expectation`. From an actor or a continuation, it also ends the wait that is
  /// running.
  void expect(bool holds, std::string_view otherwise);
  void expect(const verdict& check) { expect(check.holds, check.text); }

  /// Adds a line to the trace.
  void note(std::string text);

  const harness::trace& trace() const noexcept;

private:
  template <class, class>
  friend class history;
  friend class expedition;
  friend class detail::fault_dealer;

  /// Throws `partition_lost` if there are none.
  group numbers_of(const std::vector<member>& holders) const;
  void check_member(std::size_t member) const;
  std::size_t start_member();
  void start_leaving(std::size_t member);
  void check_pair(std::size_t one, std::size_t other) const;
  void set_splits(const group& from, const group& to, bool is_split);
  trap set_trap(detail::snare state);
  std::shared_ptr<detail::executor> home() const;
  /// As `note`, and safe once the cluster has ended.
  std::function<void(std::string)> notebook() const;

  std::unique_ptr<detail::simulation> world_;
};

template <class R, class Actor, class... Args>
future<R> cluster::request(const Actor& receiver, Args... message) {
  if (!receiver)
    throw error{errc::invalid_argument, "the request is to an empty handle"};
  const auto answer = std::make_shared<detail::pledge<R>>(home());
  const auto ask = [=](caf::event_based_actor* self, const Actor& asked) {
    const auto on_error = [=](const caf::error& failure) {
      answer->state->complete(detail::from_caf(self->system(), failure));
    };
    auto sent = self->request(asked, caf::infinite, message...);
    if constexpr (std::is_void_v<R>) {
      sent.then([=] { answer->state->complete(std::nullopt); }, on_error);
    } else {
      const auto on_value = [=](const R& value) {
        answer->state->value.emplace(value);
        answer->state->complete(std::nullopt);
      };
      sent.then(on_value, on_error);
    }
  };
  receiver->home_system().spawn(ask, receiver);
  return future<R>{answer->state};
}

} // namespace harness
} // namespace partita
