#pragma once

#include "../support/child.hpp"

#include <partita/partita.hpp>

namespace partita::apps {

/// A cluster of three processes on free loopback ports: this one as member 0, and two copies of it.
class trio {
public:
  trio();
  trio(const trio&) = delete;
  trio& operator=(const trio&) = delete;
  ~trio();

  const partita::node& node() const noexcept { return node_; }
  pid_t pid_of(const member& who) const;

  /// What each of the copies does: it serves until its input ends.
  static void serve(std::size_t index, const std::vector<std::string>& seeds);

private:
  std::vector<std::string> seeds_ = free_ports(3);
  std::vector<child> others_;
  partita::node node_;
};

} // namespace partita::apps
