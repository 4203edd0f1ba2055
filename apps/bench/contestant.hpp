#pragma once

#include "../support/child.hpp"

#include <nlohmann/json.hpp>

#include <chrono>
#include <functional>

namespace partita::apps {

/// One system's processes. The first of them takes every command but `leave`.
class contestant {
public:
  contestant(std::string name, std::vector<std::string> program, std::size_t members)
      : name_(std::move(name)), program_(std::move(program)), size_(members) {}
  contestant(const contestant&) = delete;
  contestant& operator=(const contestant&) = delete;
  ~contestant() { stop(); }

  const std::string& name() const noexcept { return name_; }
  bool is_peer() const noexcept { return program_.front() == "java"; }
  bool is_running() const noexcept { return !members_.empty(); }

  void start();
  void stop();
  void add_member() { start_member(size_ + 1); }
  void signal_last_members(std::size_t count, int number) const;

  /// Throws the error that it is answered with.
  nlohmann::json ask(const std::string& command, const std::function<void()>& meanwhile = {}) const;

  /// Repeats `command` for at least `least`, and until two rounds agree, but not for ever.
  void warm_up(const std::string& command, std::chrono::milliseconds least) const;

  /// Asks each member for its metrics.
  void scrape() const;

private:
  void start_member(std::size_t seeds);

  std::string name_;
  std::vector<std::string> program_;
  std::size_t size_;
  std::vector<std::string> ports_;
  std::vector<child> members_;
};

} // namespace partita::apps
