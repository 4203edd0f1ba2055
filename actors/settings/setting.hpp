#pragma once

#include "partita/actors/config.hpp"

#include <functional>
#include <span>

namespace partita::detail {

/// A field of `config`, as files, variables and flags give it.
struct setting {
  enum class kind : std::uint8_t {
    text,
    boolean,
    /// A file names it from its own folder.
    path,
    list,
    paths,
    /// No flag gives it, and no error shows it.
    secret,
  };

  std::string_view name;
  kind form;
  std::string_view help;
  /// Is given one value, unless it is a list.
  std::function<void(config&, const std::vector<std::string>&)> assign;

  bool is_list() const noexcept { return form == kind::list || form == kind::paths; }

  /// Throws `invalid_argument`, which names the setting.
  void set(config& settings, const std::vector<std::string>& given) const;
};

std::span<const setting> all_settings();

/// "500ms", "2s", "5min" or "1h". Throws `invalid_argument`.
std::chrono::milliseconds duration_from(const std::string& text);

/// Throws `invalid_argument`, with the name that may have been meant.
const setting& setting_named(std::string_view name);

} // namespace partita::detail
