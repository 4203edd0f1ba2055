#include "partita/actors/settings/setting.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/limits.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <spdlog/logger.h>

#include <charconv>
#include <numeric>
#include <optional>

namespace partita::detail {
namespace {

using values = std::vector<std::string>;

template <class T>
using words = std::initializer_list<std::pair<std::string_view, T>>;

[[noreturn]] void expect(std::string_view what, std::string_view text) {
  throw error{errc::invalid_argument, fmt::format("must be {}, and is {}", what, excerpt(text))};
}

template <class T>
std::optional<T> meaning_of(std::string_view text, words<T> known) {
  const auto found = std::ranges::find(known, text, &std::pair<std::string_view, T>::first);
  return found != known.end() ? std::optional{found->second} : std::nullopt;
}

template <class T>
T one_word(std::string_view text, std::string_view what, words<T> known) {
  if (const auto found = meaning_of(text, known))
    return *found;
  expect(what, text);
}

/// A whole number times its unit. Zero needs none.
std::int64_t amount(const std::string& text, std::string_view what, words<std::int64_t> units) {
  const auto* end = text.data() + text.size();
  std::int64_t count = 0;
  const auto [rest, problem] = std::from_chars(text.data(), end, count);
  const auto unit = meaning_of(boost::trim_copy(std::string{rest, end}), units);
  if (problem != std::errc{} || count < 0 || (!unit && text != "0") ||
      __builtin_mul_overflow(count, unit.value_or(0), &count))
    expect(what, text);
  return count;
}

void parse(const std::string& text, std::string& into) {
  into = text;
}

void parse(const std::string& text, bool& into) {
  into = one_word<bool>(text, "true or false",
                        {{"true", true}, {"false", false}, {"1", true}, {"0", false}});
}

void parse(const std::string& text, std::size_t& into) {
  into = static_cast<std::size_t>(amount(text, "a whole number", {{"", 1}}));
}

void parse(const std::string& text, std::chrono::milliseconds& into) {
  into = duration_from(text);
}

void parse(const std::string& text, role& into) {
  into = one_word<role>(
      text, "member, witness or client",
      {{"member", role::member}, {"witness", role::witness}, {"client", role::client}});
}

template <class T>
auto field(T config::* member) {
  return [member](config& settings, const values& given) {
    if constexpr (std::is_same_v<T, values>)
      std::ranges::transform(
          given, std::back_inserter(settings.*member = {}),
          [](const std::string& each) { return boost::trim_copy(each, std::locale::classic()); });
    else
      parse(given.front(), settings.*member);
  };
}

void set_memory_limit(config& settings, const values& given) {
  constexpr std::int64_t k = 1000;
  constexpr std::int64_t ki = 1024;
  settings.memory_limit = static_cast<std::size_t>(
      amount(given.front(), "a whole number of bytes, KiB, MiB, GiB, kB, MB or GB, as in \"4GiB\"",
             {{"", 1},
              {"KiB", ki},
              {"MiB", ki * ki},
              {"GiB", ki * ki * ki},
              {"kB", k},
              {"MB", k * k},
              {"GB", k * k * k}}));
}

void set_log_level(config& settings, const values& given) {
  using namespace spdlog::level;
  const auto level =
      one_word<level_enum>(given.front(), "info, warning, error or off",
                           {{"info", info}, {"warning", warn}, {"error", err}, {"off", off}});
  settings.logger =
      settings.logger ? settings.logger->clone(settings.logger->name()) : make_logger();
  settings.logger->set_level(level);
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0UZ);
  for (const char letter : a) {
    auto diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const auto best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

} // namespace

std::chrono::milliseconds duration_from(const std::string& text) {
  const std::chrono::milliseconds given{
      amount(text, "a whole number of ms, s, min or h, as in \"2s\"",
             {{"ms", 1}, {"s", 1000}, {"min", 60'000}, {"h", 3'600'000}})};
  return std::min<std::chrono::milliseconds>(given, std::chrono::years{1});
}

std::span<const setting> all_settings() {
  using enum setting::kind;
  static const std::vector<setting> all{
      {"listen", text, "Where it listens, as host:port", field(&config::listen)},
      {"advertise", text, "Where the others reach it", field(&config::advertise)},
      {"seeds", list, "Where to look for the cluster", field(&config::seeds)},
      {"cluster_name", text, "The same on every node", field(&config::cluster_name)},
      {"partitions", text, "The same on every node", field(&config::partitions)},
      {"role", text, "member or witness", field(&config::role)},
      {"join_only", boolean, "Never found a cluster", field(&config::join_only)},
      {"name", text, "What logs and errors call it", field(&config::name)},
      {"zone", text, "Copies are kept in different zones", field(&config::zone)},
      {"join_timeout", text, "How long it tries to join", field(&config::join_timeout)},
      {"call_timeout", text, "The deadline of each call", field(&config::call_timeout)},
      {"failure_timeout", text, "The silence that is taken for death",
       field(&config::failure_timeout)},
      {"leave_timeout", text, "How long it tries to hand over", field(&config::leave_timeout)},
      {"max_calls_in_flight", text, "Its own unfinished calls",
       field(&config::max_calls_in_flight)},
      {"memory_limit", text, "What its maps may take, as in 4GiB", set_memory_limit},
      {"offload_threads", text, "The threads for slow work", field(&config::offload_threads)},
      {"slow_processor", text, "A processor that takes so long is logged",
       field(&config::slow_processor)},
      {"log_level", text, "info, warning, error or off", set_log_level},
      {"libraries", paths, "Shared libraries that register types", field(&config::libraries)},
      {"metrics", text, "Where it serves /metrics, /live and /ready", field(&config::metrics)},
      {"insecure", boolean, "Allow any address without TLS", field(&config::insecure)},
      {"secret", secret, "", field(&config::secret)},
      {"secret_file", path, "A file with the cluster's secret", field(&config::secret_file)},
      {"tls_certificate", path, "In place of a secret, a PEM file",
       field(&config::tls_certificate)},
      {"tls_key", path, "The key of that", field(&config::tls_key)},
      {"tls_ca", path, "The authority that has signed every node's", field(&config::tls_ca)},
      {"etcd", list, "In place of seeds, the URLs of an etcd", field(&config::etcd)},
      {"etcd_certificate", path, "The PEM file that it shows etcd",
       field(&config::etcd_certificate)},
      {"etcd_key", path, "The key of that", field(&config::etcd_key)},
      {"etcd_ca", path, "The authority that has signed etcd's", field(&config::etcd_ca)},
      {"etcd_user", text, "Who it is to etcd", field(&config::etcd_user)},
      {"etcd_password", secret, "", field(&config::etcd_password)},
  };
  return all;
}

void setting::set(config& settings, const values& given) const {
  try {
    if (!is_list() && given.size() != 1)
      throw error{errc::invalid_argument, "takes one value"};
    // As when a script has passed on a variable that was never set.
    if ((form == kind::secret || form == kind::path) && given.front().empty())
      throw error{errc::invalid_argument, "is empty"};
    assign(settings, given);
  } catch (const error& refusal) {
    throw error{errc::invalid_argument, fmt::format("{} {}", name, refusal.what())};
  }
}

const setting& setting_named(std::string_view name) {
  const auto distance = [&](const setting& known) {
    return edit_distance(known.name, name.substr(0, limits::name_bytes));
  };
  const auto& nearest = *std::ranges::min_element(all_settings(), {}, distance);
  if (nearest.name == name)
    return nearest;
  const bool is_near = distance(nearest) <= 1 + nearest.name.size() / 4;
  throw error{errc::invalid_argument,
              fmt::format("there is no setting {}{}", excerpt(name),
                          is_near ? fmt::format("; did you mean {}?", nearest.name) : "")};
}

} // namespace partita::detail
