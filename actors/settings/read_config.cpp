#include "partita/actors/settings/setting.hpp"
#include "partita/messages/error.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <filesystem>

namespace partita {
namespace detail {
namespace {

std::string text_of(const setting& which, const toml::node& value) {
  if (const auto* text = value.as_string())
    return text->get();
  if (const auto* number = value.as_integer();
      number != nullptr && which.form != setting::kind::secret)
    return std::to_string(number->get());
  if (const auto* truth = value.as_boolean();
      truth != nullptr && which.form == setting::kind::boolean)
    return truth->get() ? "true" : "false";
  throw error{
      errc::invalid_argument,
      fmt::format("{} cannot take this kind of value; write it as text in quotes", which.name)};
}

void take_from_file(config& settings, const setting& which, const toml::node& value,
                    const std::filesystem::path& folder) {
  std::vector<std::string> values;
  if (const auto* list = value.as_array(); list != nullptr && which.is_list())
    for (const auto& each : *list)
      values.push_back(text_of(which, each));
  else
    values.push_back(text_of(which, value));
  if (which.form == setting::kind::list && value.is_string() && boost::contains(values[0], ","))
    throw error{errc::invalid_argument,
                fmt::format(R"({} is a list; write ["a", "b"])", which.name)};
  if (which.form == setting::kind::path || which.form == setting::kind::paths)
    for (auto& each : values)
      each = each.empty() ? each : (folder / each).string();
  which.set(settings, values);
}

toml::table parse_file(const std::string& path) {
  const auto text = read_small_file(path);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& failure) {
    // The parser quotes what it has seen.
    const auto number = failure.source().begin.line;
    std::vector<std::string> lines;
    boost::split(lines, text, [](char c) { return c == '\n'; });
    const auto& line = lines.at(std::clamp<std::size_t>(number, 1, lines.size()) - 1);
    const bool may_be_secret = boost::contains(line, "secret") || boost::contains(line, "password");
    throw error{errc::invalid_argument,
                fmt::format("{}:{}: this is not TOML in UTF-8: {}", printable(path), number,
                            may_be_secret ? "give each setting once, with its text in quotes"
                                          : failure.description())};
  }
}

void read_file(config& settings, const std::string& path) {
  for (const auto& [name, value] : parse_file(path)) {
    try {
      take_from_file(settings, setting_named(name.str()), value,
                     std::filesystem::absolute(path).parent_path());
    } catch (const error& refusal) {
      throw refusal.within(fmt::format("{}:{}", printable(path), name.source().begin.line));
    }
  }
}

/// The file is the program's to name, and Kubernetes sets the others for a service of our name.
bool is_no_setting(const std::string& name) {
  return name == "config" || name == "port" || name.starts_with("port_") ||
         boost::contains(name, "_port") || boost::contains(name, "service_host");
}

void read_variable(config& settings, std::string_view variable, const std::string& text) {
  const auto name = boost::to_lower_copy(std::string{variable.substr(variable.find('_') + 1)},
                                         std::locale::classic());
  if (is_no_setting(name))
    return;
  try {
    const auto& which = setting_named(name);
    std::vector values{text};
    if (which.is_list()) {
      boost::split(values, text, [](char c) { return c == ','; });
      for (auto& each : values)
        boost::trim(each, std::locale::classic());
      std::erase(values, "");
    }
    which.set(settings, values);
  } catch (const error& refusal) {
    throw refusal.within(printable(variable));
  }
}

} // namespace
} // namespace detail

config read_config(const std::string& path, config defaults) {
  if (!path.empty())
    detail::read_file(defaults, path);
  for (char* const* each = environ; *each != nullptr; ++each)
    if (const std::string_view line = *each; line.starts_with("PARTITA_"))
      detail::read_variable(defaults, line.substr(0, line.find('=')),
                            std::string{line.substr(line.find('=') + 1)});
  return defaults;
}

} // namespace partita
