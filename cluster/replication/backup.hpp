#pragma once

#include "partita/cluster/replication/replica.hpp"

#include <deque>

namespace partita::detail {

/// A copy behind the primary. It runs each update and passes it on.
///
/// If its outcome differs, it takes that back and stops. It then gathers the later updates and the
/// primary's values, and moves past all of them in one step, so that at any moment its values and
/// its retry records belong to one and the same update.
class backup {
public:
  explicit backup(replica& copy) : copy_(copy) {}

  void on(const wire::update& update);
  void on(const wire::repair& repair);

private:
  struct stop {
    /// Serialized, from the one that it could not reproduce.
    std::deque<std::string> updates;
    std::vector<std::string> repairs;
    /// Known once the last repair has come.
    std::optional<sequence> as_of;
  };

  /// Why the update could not be reproduced, if so.
  std::optional<std::string> apply(const wire::update& update);
  void accept(const wire::update& update);
  void survey(wire::update update);
  void resume_if_repaired();

  replica& copy_;
  std::unique_ptr<stop> stop_;
};

} // namespace partita::detail
