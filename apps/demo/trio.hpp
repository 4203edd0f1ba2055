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

  /// Once, in place of one that has been killed.
  void start_another();

  /// What each of the copies does: it serves until its input ends.
  static void serve(std::size_t index, const std::vector<std::string>& ports);

private:
  std::vector<std::string> ports_ = free_ports(4);
  std::vector<child> others_;
  partita::node node_;
};

} // namespace partita::apps
