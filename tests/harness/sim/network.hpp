#pragma once

#include "partita/actors/runtime/surroundings.hpp"
#include "partita/harness/options.hpp"
#include "partita/harness/sim/narrator.hpp"
#include "partita/harness/sim/timeline.hpp"

namespace partita::detail {

/// Waits for one message that is about to arrive.
struct snare {
  enum class phase : std::uint8_t { set, holding, spent };

  harness::message_filter filter;
  /// If not, it holds.
  bool cuts = false;
  /// The bytes of the message that get through a cut.
  std::optional<std::size_t> bytes = {};
  phase state = phase::set;
  bool has_sprung = false;
};

/// Connections that behave as TCP's do: their bytes arrive in order, or they end. A split loses
/// nothing, and only holds them back. Nodes are known by the harness's numbers.
class network {
public:
  network(timeline& time, std::uint64_t seed) : time_(time), seed_(seed) {}

  /// Adds a node's links on one plane. They must be stopped before the network ends.
  std::shared_ptr<transport> plug_in(std::size_t node, const member& who, wire::plane plane);

  narrator& words() noexcept { return narrator_; }
  const narrator& words() const noexcept { return narrator_; }

  /// Whether anything but heartbeats and their like is on its way, or about to be dialled.
  bool is_moving() const noexcept { return moving_ != 0; }

  harness::traffic sent() const noexcept { return sent_; }

  /// One line for each direction of a connection in which a message is held back.
  std::vector<std::string> obstacles();

  void set_split(std::size_t from, std::size_t to, bool is_split);
  void set_delay(std::size_t from, std::size_t to, duration extra);
  void set_frozen(std::size_t node, bool is_frozen);

  /// Ends the connections of a node, to one other or to all. What is under way arrives up to a
  /// random byte.
  void cut(std::size_t node, std::optional<std::size_t> other);

  void set(std::shared_ptr<snare> trap) { traps_.push_back(std::move(trap)); }
  void release(snare& trap);

  /// Ends every split, delay and trap.
  void heal();

private:
  class port;

  /// One node on one plane.
  struct station {
    std::size_t node;
    wire::plane plane;
    member who;
    /// Null until it has started, and once it has stopped.
    link_listener* listener = nullptr;
    bool is_stopped = false;
    bool is_frozen = false;
    std::set<std::string> wanted = {};
    std::optional<timeline::agenda::iterator> alarm = {};
    bool has_missed_alarm = false;
  };

  struct frame {
    enum class kind : std::uint8_t {
      message,
      /// A heartbeat or the like, which goes on for ever.
      routine,
      hello,
      ready,
      /// The end of the stream follows the bytes, which are less than a frame.
      end,
    };

    kind what;
    std::string bytes = {};
    duration due{};
    /// Its sender was frozen, so it has not left.
    bool is_unsent = false;
  };

  /// What holds for all connections in one direction.
  struct path {
    duration delay{};
    bool is_split = false;
  };

  /// One direction of a connection.
  struct stream {
    stream(station& sender, station& receiver, const path& way, chance dice);

    station& from;
    station& to;
    const path& road;
    chance choices;
    std::deque<frame> frames;
    std::size_t backlog = 0;
    /// The frames that are not routine, and whether it counts as moving because of them.
    std::size_t weighty = 0;
    bool is_moving = false;
    wire::frame_reader reader;
    /// Whether the sender may write, and whether the receiver has been told of the link.
    bool is_open = false;
    bool is_up = false;
    /// It takes no more frames.
    bool is_ended = false;
    std::shared_ptr<snare> held_by;
    std::optional<timeline::agenda::iterator> arrival;
  };

  stream* find(const station& from, member_id to);
  stream& reverse_of(const stream& line) { return *find(line.to, line.from.who.id); }
  void for_each_stream(std::size_t node, const std::function<void(stream&)>& visit);

  void dial(station& from);
  void connect(station& from, station& to);
  void set_alarm(station& node, duration delay);
  void stop(station& node);

  void send(stream& line, const wire::message& what);
  void push(stream& line, frame sent);
  /// Why the first frame cannot arrive, if so.
  static std::optional<std::string> obstacle_in(const stream& line);
  /// Puts the arrival of the first frame on the agenda, or takes it off.
  void plan(stream& line);
  void recount(stream& line);
  void arrive(stream& line);
  bool is_trapped(stream& line, const wire::message& message);
  void deliver(stream& line, const frame& arrived);
  /// Keeps `whole` frames and some `bytes` of the next, and ends the stream.
  void sever(stream& line, std::optional<std::size_t> whole = {},
             std::optional<std::size_t> bytes = {});
  /// Forgets the connection once both sides have seen its end, and dials again.
  void bury(stream& line);

  timeline& time_;
  std::uint64_t seed_;
  narrator narrator_;
  std::deque<station> stations_;
  std::map<std::pair<std::string, wire::plane>, station*> by_address_;
  std::map<std::pair<std::size_t, std::size_t>, path> paths_;
  /// By the sender's node and plane, and the receiver.
  std::map<std::tuple<std::size_t, wire::plane, member_id>, stream> streams_;
  std::vector<std::shared_ptr<snare>> traps_;
  harness::traffic sent_;
  std::size_t moving_ = 0;
  std::uint64_t connections_ = 0;
};

} // namespace partita::detail
