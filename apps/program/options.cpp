#include "options.hpp"

#include <partita/messages/error.hpp>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

namespace partita::program {
namespace {

using detail::setting;

bool helps_to_connect(std::string_view name) {
  return name == "seeds" || name == "cluster_name" || name == "insecure" ||
         name.starts_with("secret") || name.starts_with("tls_") || name.starts_with("etcd");
}

} // namespace

void setting_flags::add_to(CLI::App& command, bool only_to_connect) {
  command.add_option("-c,--config", file_, "A TOML file of settings; or set PARTITA_CONFIG");
  for (const auto& each : detail::all_settings()) {
    if (only_to_connect && !helps_to_connect(each.name))
      continue;
    const auto flag = "--" + boost::replace_all_copy(std::string{each.name}, "_", "-");
    const std::string help{each.help};
    const auto keep = [this, &each](const std::vector<std::string>& values) {
      std::ranges::copy(values, std::back_inserter(given_[each.name]));
    };
    if (each.form == setting::kind::boolean) {
      command.add_flag_function(
          flag, [keep](std::int64_t count) { keep({count > 0 ? "true" : "false"}); }, help);
      continue;
    }
    auto* option = command.add_option_function<std::vector<std::string>>(flag, keep, help);
    option->allow_extra_args(false)->option_text(each.is_list() ? "A,B,..." : "VALUE");
    if (each.is_list())
      option->delimiter(',');
    if (each.form == setting::kind::secret)
      option->group("");
  }
}

config setting_flags::over(config defaults) const {
  const auto* named = std::getenv("PARTITA_CONFIG"); // NOLINT(concurrency-mt-unsafe): no thread yet
  auto settings =
      read_config(file_.empty() && named != nullptr ? named : file_, std::move(defaults));
  for (const auto& [name, values] : given_) {
    const auto& which = detail::setting_named(name);
    if (which.form == setting::kind::secret)
      throw error{
          errc::invalid_argument,
          fmt::format("{} takes no flag, which every user of the machine could see; give it "
                      "in a file or in PARTITA_{}",
                      name, boost::to_upper_copy(std::string{name}))};
    which.set(settings, values);
  }
  return settings;
}

CLI::Option* add_duration(CLI::App& command, const std::string& name,
                          std::chrono::milliseconds& into, const std::string& help) {
  const auto take = [&into, name](const std::string& text) {
    try {
      into = detail::duration_from(text);
      if (into.count() == 0)
        throw error{errc::invalid_argument, "must be more than 0"};
    } catch (const error& refusal) {
      throw CLI::ValidationError{name + ' ' + refusal.what()};
    }
  };
  return command.add_option_function<std::string>(name, take, help)->option_text("TIME");
}

} // namespace partita::program
