#pragma once

// A graph while it is being built: what travels, and the types that only its builder checks.

#include "partita/processors/jobs/edge_writer.hpp"
#include "partita/processors/jobs/meta_supplier.hpp"

namespace partita::detail {

/// A type of item, and what it stands for once it has been serialized.
struct item_type {
  type_tag exact;
  type_tag owned;

  template <class T>
  static item_type of() noexcept {
    return {type_tag::of<T>(), type_tag::of<owned_item<T>>()};
  }
};

struct vertex_plan : wire::vertex {
  std::vector<item_type> inputs;
  std::optional<item_type> output;
  /// The writer of the edge that takes its items to the submitter, if it has no other.
  std::optional<wire::parcel> collector = {};
  /// Whether its processors restore anything from a snapshot.
  bool has_state = false;

  void make_endless() noexcept {
    stream.is_endless = true;
    is_replayable &= has_state;
  }

  template <class M>
  static vertex_plan of(std::string name, const M& meta) {
    using output = supplied<M>::output;
    vertex_plan plan{{std::move(name), supplied<M>::packed(meta)}, {}, {}};
    [&]<class... T>(std::type_identity<std::tuple<T...>>) {
      (plan.inputs.push_back(item_type::of<T>()), ...);
    }(std::type_identity<typename supplied<M>::inputs>{});
    plan.has_state = supplied<M>::has_state;
    if constexpr (!std::is_void_v<output>)
      plan.output = item_type::of<output>();
    return plan;
  }
};

template <class T, class Key = in_rotation>
wire::parcel writer_for(const Key& key = {}) {
  return pack<edge_adapter<T, Key>>(key);
}

/// Throws `invalid_argument` unless a vertex may have `count` processors on a member.
std::uint32_t checked_parallelism(std::size_t count);

/// Its handles share its vertices and edges, and so do its copies.
class blueprint {
public:
  using vertex_ptr = std::shared_ptr<vertex_plan>;

  /// Throws `invalid_argument` if the name is taken.
  vertex_ptr add(vertex_plan vertex);
  void rename(vertex_plan& vertex, std::string name) const;
  /// `name`, with a number if that is taken.
  std::string free_name(std::string_view name) const;

  /// Throws `invalid_argument` unless both are its own, and the types fit.
  std::shared_ptr<wire::edge> connect(const vertex_plan& from, const vertex_plan& to,
                                      wire::edge how);

  /// None for a stranger.
  std::optional<std::uint32_t> find(const vertex_plan& vertex) const noexcept;
  const std::vector<vertex_ptr>& vertices() const noexcept { return vertices_; }

  /// With an edge to the submitter wherever one is due. It may be one that cannot run.
  wire::graph graph() const;
  /// The same, or else it throws `invalid_argument` with the vertex that is wrong.
  wire::graph checked_graph() const;

  /// Where a fused vertex would deadlock, it gets a task of its own and a buffered edge.
  blueprint without_deadlocks() const;

private:
  void check_name_is_free(const std::string& name) const;

  std::vector<vertex_ptr> vertices_;
  std::vector<std::shared_ptr<wire::edge>> edges_;
};

} // namespace partita::detail
