#pragma once

#include "partita/harness/sim/machine.hpp"
#include "partita/harness/sim/narrator.hpp"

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

/// One connection between each two members, which behaves as TCP does: its bytes arrive in order,
/// or it ends. A split loses nothing, and only holds them back.
class network {
public:
  network(timeline& time, const partition_table& table, std::deque<machine>& members,
          std::uint64_t seed);

  /// The links of one member. They must be stopped before the network ends.
  std::shared_ptr<transport> links_of(std::size_t member);

  const narrator& words() const noexcept { return narrator_; }

  /// Whether anything is on its way, and not held back.
  bool is_moving() const noexcept { return moving_ != 0; }

  bool is_cut(std::size_t from, std::size_t to) const { return at(from, to).is_ended; }

  /// One line for each direction of a connection in which something is held back.
  std::vector<std::string> obstacles();

  void set_split(std::size_t from, std::size_t to, bool is_split);
  void set_delay(std::size_t from, std::size_t to, duration extra);

  /// Ends a connection. In each direction, what is under way arrives up to a random byte.
  void cut(std::size_t one, std::size_t other);

  void set(std::shared_ptr<snare> trap) { traps_.push_back(std::move(trap)); }
  void release(snare& trap);

  /// Ends every split, delay and trap.
  void heal();

  /// A member has been frozen, thawed or killed.
  void on_change(std::size_t member);

private:
  class port;

  struct frame {
    std::string bytes;
    duration ready;
    /// Its sender was frozen, so it has not left.
    bool is_unsent = false;
    /// The end of the stream follows the bytes, which are less than a frame.
    bool is_end = false;
  };

  /// One direction of a connection.
  struct stream {
    stream(std::size_t sender, std::size_t receiver, std::uint64_t seed);

    const std::size_t from;
    const std::size_t to;
    chance choices;
    std::deque<frame> frames;
    std::size_t backlog = 0;
    wire::frame_reader reader;
    duration delay{};
    bool is_split = false;
    /// It takes no more frames.
    bool is_ended = false;
    /// The receiver has seen the end.
    bool is_lost = false;
    std::shared_ptr<snare> held_by;
    std::optional<timeline::agenda::iterator> arrival;
  };

  stream& at(std::size_t from, std::size_t to) { return streams_[from * size_ + to]; }
  const stream& at(std::size_t from, std::size_t to) const { return streams_[from * size_ + to]; }

  void send(stream& line, const wire::message& what);
  void push(stream& line, frame sent);
  /// Why the first frame cannot arrive, if so.
  std::optional<std::string> obstacle_in(const stream& line) const;
  /// Puts the arrival of the first frame on the agenda, or takes it off.
  void plan(stream& line);
  void arrive(stream& line);
  bool is_trapped(stream& line, const wire::message& message);
  void deliver(stream& line, const frame& arrived);
  /// Keeps `whole` frames and some `bytes` of the next, and ends the stream.
  void sever(stream& line, std::optional<std::size_t> whole = {},
             std::optional<std::size_t> bytes = {});

  timeline& time_;
  const partition_table& table_;
  std::deque<machine>& members_;
  std::size_t size_;
  narrator narrator_;
  std::deque<stream> streams_;
  std::vector<std::shared_ptr<snare>> traps_;
  std::size_t moving_ = 0;
};

} // namespace partita::detail
