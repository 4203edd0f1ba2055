#pragma once

#include "partita/messages/wire/frame.hpp"
#include "partita/processors/registry/registry.hpp"

namespace partita::detail {

/// Puts messages into words.
class narrator {
public:
  /// The names of the kinds of message that a test can wait for.
  static std::vector<std::string> kinds();
  static const std::string& kind_of(const wire::message& message);

  void meet(const member& who) { names_[who.id] = to_string(who); }

  /// Its kind, and what it is about; nothing for a mere acknowledgement. The narrator learns the
  /// names of maps from what it tells.
  std::string tell(const wire::message& message);

  std::string map_name(map_id map) const;

  /// The serialized key at the start of `bytes`, or a value, of a map with that type of store.
  std::string key(type_id store, std::string_view bytes) const { return part(store, 0, bytes); }
  std::string value(type_id store, std::string_view bytes) const { return part(store, 1, bytes); }

private:
  std::string about(const wire::request& request);
  std::string about(const wire::update& update);
  std::string about(const wire::divergence& divergence);
  std::string about(const wire::control& control);
  std::string about(const cluster_map& map);
  std::string about(const wire::work& work);
  std::string about(chain_id chain, const wire::ticket& ticket) const;

  std::string part(type_id store, std::size_t which, std::string_view bytes) const;
  const std::string& processor_name(type_id id);

  std::map<member_id, std::string> names_;
  catalog types_;
  std::map<map_id, std::string> maps_;
  std::map<type_id, std::string> processors_;
};

} // namespace partita::detail
