#pragma once

#include "partita/cluster/store/record_store.hpp"
#include "partita/cluster/store/store_set.hpp"

namespace partita::detail {

/// What an offloaded run has come to, before any of it counts.
struct intent {
  map_id map{};
  wire::ticket ticket;
  timestamp time;
  std::optional<error> failure = {};
  std::string result = {};
  cursor next = end_of_work;
  /// The first `loaded` are what the backing store had.
  std::vector<change> changes = {};
  std::size_t loaded = 0;

  /// Those that a backing store is to be told of.
  std::vector<const change*> writes() const;

  void serialize(auto& ar, unsigned) {
    ar & map & ticket & time & failure & result & next & changes & loaded;
  }
};

/// The intents that a writer may have been given. Every copy has one before the writer does, so the
/// next primary writes the same values again and does not run the processor on them.
class intents final : public record_store<intent> {
public:
  static constexpr map_id id{1};

  static const store_type& type() { return registered<intents>::get(); }
  static std::unique_ptr<store_type> describe() {
    return describe_store<intents, position, std::string>("intents");
  }
};

/// One slice of a call, off its partition's turn. It works on a store of its own, which has copies
/// of the entries. One thread at a time may use it.
class errand final : private stamp {
public:
  /// Copies as many of the `targets` as a slice may have.
  errand(const wire::work& work, const processor_type& processor, const catalog& types,
         const map_store& from, std::vector<target> targets, intent begun, std::uint64_t seed);

  /// One that an earlier primary began to write.
  errand(std::shared_ptr<map_home> home, intent left);

  /// Those that it has copied.
  std::vector<position> places() const;

  /// Loads what is missing, and runs the processor.
  void process() noexcept;

  bool has_writes() const;
  /// If that fails, the changes are dropped. Where the store may then differ from the map, they
  /// become evictions, so that the next call asks the store.
  void write() noexcept;

  const map_home& home() const noexcept { return *home_; }

  intent made;

private:
  timestamp time() override { return made.time; }
  std::uint64_t seed() override { return seed_; }

  std::vector<change> load(execution& run);
  void fail(error why);

  std::shared_ptr<map_home> home_;
  std::string body_;
  wire::work work_;
  const processor_type* processor_ = nullptr;
  const catalog* types_ = nullptr;
  std::uint64_t seed_ = 0;
  std::vector<target> targets_;
  std::string copies_;
  bool may_be_written_ = false;
};

} // namespace partita::detail
