#pragma once

// The producer's end of an edge, which serializes each item for the consumers that are to have it.

#include "partita/processors/jobs/outbox.hpp"

namespace partita::detail {

/// The open batches of one producer on one edge. Each item goes into one.
class lanes {
public:
  struct lane {
    buffer items;
    std::uint32_t count = 0;
  };

  lane& next() noexcept {
    if (++latest_ >= lanes_.size())
      latest_ = 0;
    return lanes_[latest_];
  }

  lane& of(key_hash key) noexcept {
    return lanes_[by_partition_[key.partition(by_partition_.size())]];
  }

  void add(lane& open, const auto& item) {
    const auto start = open.items.size();
    oarchive out{open.items};
    if (time_ != nullptr)
      out << *time_;
    write_item(out, item);
    ++open.count;
    if (open.items.size() >= batch_bytes_) [[unlikely]] {
      check_size("item", open.items.size() - start, limits::value_bytes);
      seal(static_cast<std::size_t>(&open - lanes_.data()));
    }
  }

protected:
  /// `first` spreads the producers over the lanes. Each item is sent with `time`, unless that is
  /// null.
  lanes(std::size_t count, std::vector<std::uint32_t> by_partition, std::size_t first,
        const timestamp* time)
      : lanes_(count),
        by_partition_(std::move(by_partition)),
        latest_((first + count - 1) % count),
        batch_bytes_(std::clamp(512 * limits::kib / count, 4 * limits::kib, 64 * limits::kib)),
        time_(time) {}
  ~lanes() = default;

  /// Sends what the lane holds, and empties it.
  virtual void seal(std::size_t number) = 0;

  lane& at(std::size_t number) noexcept { return lanes_[number]; }

private:
  std::vector<lane> lanes_;
  std::vector<std::uint32_t> by_partition_;
  std::size_t latest_;
  std::size_t batch_bytes_;
  const timestamp* time_;
};

/// An edge's type of item and its key function.
class edge_step {
public:
  virtual ~edge_step() = default;
  virtual std::unique_ptr<any_outbox> open(turn_state& turn, lanes& out) const = 0;
};

/// In place of a key function: the lanes take turns.
struct in_rotation {};

template <class T, class Key = in_rotation>
class edge_adapter final : public edge_step {
public:
  explicit edge_adapter(Key key) : key_(std::move(key)) {}

  static std::unique_ptr<registration> describe() {
    return std::make_unique<factory<edge_step>>("edge", parts_of<T, Key>(),
                                                load_adapter<edge_step, edge_adapter, Key>);
  }

  std::unique_ptr<any_outbox> open(turn_state& turn, lanes& out) const override {
    return make_as<any_outbox, writer>(turn, out, key_);
  }

private:
  class writer final : public outbox<T> {
  public:
    writer(turn_state& turn, lanes& out, Key key)
        : outbox<T>(turn), out_(out), key_(std::move(key)) {}

  private:
    void take(T&& item) override {
      if constexpr (std::is_same_v<Key, in_rotation>)
        out_.add(out_.next(), item);
      else
        out_.add(out_.of(hash_of(key_(argument<Key>(std::as_const(item))))), item);
    }

    lanes& out_;
    Key key_;
  };

  Key key_;
};

} // namespace partita::detail
