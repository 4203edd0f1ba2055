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

endpoint resolve(asio::io_context& io, std::string_view setting, std::string_view text,
                 bool insecure) {
  const auto colon = text.rfind(':');
  auto host = colon == std::string_view::npos ? "127.0.0.1" : text.substr(0, colon);
  const auto digits = text.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);
  std::uint16_t port = 0;
  const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), port);
  if (problem != std::errc{} || end != digits.end() || host.empty())
    refuse(setting, text, "write it as host:port, such as 127.0.0.1:5701");

  boost::system::error_code failure;
  const auto found =
      asio::ip::tcp::resolver{io}.resolve(host, "", asio::ip::tcp::resolver::flags{}, failure);
  if (failure || found.empty())
    refuse(setting, text, "cannot find the host: " + failure.message());
  // Every member must pick the same one, whatever order its resolver gives them in.
  const auto address =
      std::ranges::min(std::vector<endpoint>{found.begin(), found.end()}, std::less{}).address();
  if (!address.is_loopback() && !insecure)
    refuse(setting, text,
           "this is not a loopback address, and links are neither encrypted nor authenticated; set "
           "insecure = true if you trust everyone who can reach it");
  return {address, port};
}

bool is_own(asio::io_context& io, const endpoint& seed, const endpoint& listen) {
  if (!listen.address().is_unspecified() || seed.port() != listen.port())
    return seed == listen;
  // A socket can only be bound to an address of this machine.
  boost::system::error_code failure;
  return !asio::ip::tcp::socket{io, seed.protocol()}.bind({seed.address(), 0}, failure);
}

} // namespace

address_plan resolve_addresses(asio::io_context& io, const config& settings) {
  address_plan plan{resolve(io, "listen", settings.listen, settings.insecure), {}};
  for (const auto& text : settings.seeds) {
    const auto seed = resolve(io, "seed", text, settings.insecure);
    if (seed.port() == 0 || seed.address().is_unspecified())
      refuse("seed", text, "it needs the very host and port at which its member can be reached");
    if (std::ranges::count(plan.seeds, seed) != 0)
      refuse("seed", text, "it is listed twice");
    plan.seeds.push_back(seed);
  }
  std::ranges::sort(plan.seeds, std::less{});
  const auto own = std::ranges::find_if(
      plan.seeds, [&](const endpoint& seed) { return is_own(io, seed, plan.listen); });
  if (own == plan.seeds.end() && !plan.seeds.empty())
    refuse("listen", settings.listen, "it is not among the seeds, which must list every member");
  plan.own_index = static_cast<std::size_t>(own - plan.seeds.begin());
  return plan;
}

std::string to_string(const endpoint& address) {
  const auto host = address.address().to_string();
  return address.address().is_v6() ? fmt::format("[{}]:{}", host, address.port())
                                   : fmt::format("{}:{}", host, address.port());
}

} // namespace partita::detail
