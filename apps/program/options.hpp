#pragma once

#include <partita/actors/settings/setting.hpp>

#include <CLI/CLI.hpp>

namespace partita::program {

/// The file of settings, and the flags that are laid over it and the environment.
class setting_flags {
public:
  /// With `only_to_connect`, it leaves out those that only a node has a use for.
  void add_to(CLI::App& command, bool only_to_connect);

  /// Throws `invalid_argument`.
  config over(config defaults) const;

  bool has(std::string_view name) const { return given_.contains(name); }

private:
  std::string file_;
  std::map<std::string_view, std::vector<std::string>> given_;
};

/// Adds an option that takes "500ms", "10s" or "5min".
CLI::Option* add_duration(CLI::App& command, const std::string& name,
                          std::chrono::milliseconds& into, const std::string& help);

} // namespace partita::program
