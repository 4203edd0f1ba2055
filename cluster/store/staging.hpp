#pragma once

#include "partita/cluster/store/store.hpp"

#include <functional>

namespace partita::detail {

/// The writes that jobs have put aside in one chain, in chunks of keys and processors.
///
/// It replicates and moves as the maps beside it do. One update both runs a chunk and drops it, so
/// a chunk applies once, however often and by whomever a job is settled.
class staging final : public store {
public:
  static constexpr map_id map{};

  static const store_type& type() { return registered<staging>::get(); }
  static std::unique_ptr<store_type> describe();

  /// Keeps the body of a `stage` call: a `staging_tag`, and then the chunk.
  void add(std::string_view body, execution& run);

  /// One slice of a `settle` call, whose body is a `staging_tag`. It drops what the sink's other
  /// runs have staged, and gives `apply` the oldest chunk of this one. A chunk that has failed
  /// stays where it was, and fails each call but a lenient one.
  void settle(const wire::work& work, execution& run,
              const std::function<void(const wire::work&)>& apply);

  void execute(const wire::work& work, const processor_type& type, const catalog& types,
               execution& run) override;
  void prefetch(position /*place*/, lookup_step /*step*/) const noexcept override {}
  std::size_t size() const noexcept override { return chunks_.size(); }
  std::map<std::string, std::string> contents() const override;
  void save(position place, buffer& out) const override;
  cursor save_from(cursor from, std::size_t bytes, buffer& out) const override;
  std::vector<position> load(std::string_view values) override;

private:
  struct chunk {
    wire::staging_tag tag;
    /// How much of it has been run.
    cursor from = 0;
    std::optional<error> failure;
    std::string body;

    void serialize(auto& ar, unsigned) { ar & tag & from & failure & body; }
  };

  /// Runs some of `oldest`, and gives where it is to go on.
  static cursor run_slice(const chunk& oldest, wire::work work, execution& run,
                          const std::function<void(const wire::work&)>& apply);

  /// In the order in which they came.
  std::map<position, chunk> chunks_;
};

} // namespace partita::detail
