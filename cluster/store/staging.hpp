#pragma once

#include "partita/cluster/store/record_store.hpp"

#include <functional>

namespace partita::detail {

/// Keys and their processors, or state.
struct staged_chunk {
  wire::staging_tag tag;
  /// How much of it has been run.
  cursor from = 0;
  std::optional<error> failure;
  std::string body;

  void serialize(auto& ar, unsigned) { ar & tag & from & failure & body; }
};

/// The writes and the state that jobs have put aside in one chain, in the order in which they came.
///
/// It replicates and moves as the maps beside it do. One update both runs a chunk and drops it, so
/// a chunk applies once, however often and by whomever a job is settled.
class staging final : public record_store<staged_chunk> {
public:
  static constexpr map_id id{0};

  static const store_type& type() { return registered<staging>::get(); }
  static std::unique_ptr<store_type> describe() {
    return describe_store<staging, position, std::string>("staging");
  }

  /// Keeps the body of a `stage` call: a `staging_tag`, and then the chunk.
  void add(std::string_view body, execution& run);

  /// One slice of a `recall` call, whose body is a `staging_tag`: the chunks that have that.
  void recall(const wire::work& work, execution& run) const;

  /// One slice of a `settle` call, whose body is a `staging_tag`. It drops what is spent, and gives
  /// `apply` the oldest chunk that is due. A chunk that has failed stays where it was, and fails
  /// each call but a lenient one.
  void settle(const wire::work& work, execution& run,
              const std::function<void(const wire::work&)>& apply);

private:
  /// Runs some of `oldest`, and gives where it is to go on.
  static cursor run_slice(const staged_chunk& oldest, wire::work work, execution& run,
                          const std::function<void(const wire::work&)>& apply);
};

} // namespace partita::detail
