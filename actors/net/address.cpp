#include "partita/actors/net/address.hpp"

#include "partita/messages/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace partita::detail {
namespace {

[[noreturn]] void refuse(std::string_view setting, std::string_view text, std::string_view why) {
  throw error{errc::invalid_argument, fmt::format("{} {}: {}", setting, in_quotes(text), why)};
}

std::optional<std::pair<std::string, std::uint16_t>> split(std::string_view text) {
  const auto colon = text.rfind(':');
  auto host = colon == std::string_view::npos ? "127.0.0.1" : text.substr(0, colon);
  const auto digits = text.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  std::uint16_t port = 0;
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), port);
  if (problem != std::errc{} || end != digits.end() || host.empty())
    return std::nullopt;
  return {{std::string{host}, port}};
}

bool is_own(asio::io_context& io, const endpoint& seed, const endpoint& listen) {
  if (!listen.address().is_unspecified() || seed.port() != listen.port())
    return seed == listen;
  // A socket can only be bound to an address of this machine.
  boost::system::error_code failure;
  return !asio::ip::tcp::socket{io, seed.protocol()}.bind({seed.address(), 0}, failure);
}

} // namespace

endpoint resolve(asio::io_context& io, std::string_view setting, std::string_view text,
                 bool may_be_remote) {
  const auto parts = split(text);
  if (!parts)
    refuse(setting, text, "write it as host:port, with a port up to 65535, such as 127.0.0.1:5701");
  const auto& [host, port] = *parts;

  boost::system::error_code failure;
  const auto found =
      asio::ip::tcp::resolver{io}.resolve(host, "", asio::ip::tcp::resolver::flags{}, failure);
  if (failure || found.empty())
    refuse(setting, text, "cannot find the host: " + failure.message());
  // Every member must pick the same one, whatever order its resolver gives them in.
  const auto address =
      std::ranges::min(std::vector<endpoint>{found.begin(), found.end()}, std::less{}).address();
  if (!address.is_loopback() && !may_be_remote)
    refuse(setting, text,
           "this is not a loopback address, and nothing protects it; set a secret or a "
           "tls_certificate, or insecure = true if you trust everyone who can reach it");
  return {address, port};
}

address_plan resolve_addresses(asio::io_context& io, const config& settings) {
  const auto reachable = [&](std::string_view setting, const std::string& text) {
    const auto found = resolve(io, setting, text, may_leave_loopback(settings));
    if (found.port() == 0 || found.address().is_unspecified())
      refuse(setting, text, "it needs the very host and port at which its node can be reached");
    return found;
  };
  address_plan plan;
  if (!settings.listen.empty())
    plan.listen = resolve(io, "listen", settings.listen, may_leave_loopback(settings));
  if (!settings.advertise.empty())
    plan.advertised = reachable("advertise", settings.advertise);
  for (const auto& text : settings.seeds) {
    const auto seed = reachable("seed", text);
    if (std::ranges::contains(plan.seeds, seed))
      refuse("seed", text, "it is listed twice");
    plan.seeds.push_back(seed);
    if (plan.listen && !plan.advertised && is_own(io, seed, *plan.listen))
      plan.advertised = seed;
  }
  if (plan.listen && plan.listen->address().is_unspecified() && !plan.advertised)
    refuse("listen", settings.listen,
           "the others cannot dial that; set advertise, or list it among the seeds");
  return plan;
}

std::optional<endpoint> endpoint_of(std::string_view text) {
  const auto parts = split(text);
  boost::system::error_code failure;
  const auto host = asio::ip::make_address(parts ? parts->first : "", failure);
  return parts && !failure ? std::optional{endpoint{host, parts->second}} : std::nullopt;
}

std::string to_string(const endpoint& address) {
  const auto host = address.address().to_string();
  return address.address().is_v6() ? fmt::format("[{}]:{}", host, address.port())
                                   : fmt::format("{}:{}", host, address.port());
}

} // namespace partita::detail
