#include "../support/grid.hpp"
#include "../support/scratch_folder.hpp"

#include <partita/actors/net/tls.hpp>

#include <random>

namespace test::security {
namespace {

using partita::config;
using partita::detail::buffer;
using partita::detail::tls_session;

constexpr const char* secret = "correct horse battery staple";

/// A certificate from the authority of that name, which is made if need be.
config certified(const scratch_folder& folder, const std::string& authority) {
  const std::string stem = folder.path / authority;
  partita::apps::child{{PARTITA_CERTIFY, stem}}.read_line();
  return {.tls_certificate = stem + ".pem", .tls_key = stem + ".key", .tls_ca = stem + "-ca.pem"};
}

partita::error refusal_by(grid& cluster, config settings) {
  settings.role = partita::role::client;
  settings.seeds = {cluster[0].self().address};
  settings.logger = cluster.log.logger();
  return error_of([&] { return partita::node{settings}; });
}

TEST_CASE("members with a secret or certificates carry calls of any size") {
  const scratch_folder folder;
  auto settings = GENERATE(true, false) ? config{.secret = secret} : certified(folder, "ours");
  settings.slow_processor = 5min; // a sanitizer makes the largest put slow
  grid cluster{3, settings};
  CHECK(cluster.open().execute_on_keys(keys(1000), add{1}).size() == 1000);
  const auto texts = cluster[1].map<std::string, std::string>("texts");
  for (const std::size_t size : {0UL, 16'383UL, 16'384UL, 10'000'000UL}) {
    texts.put("key", std::string(size, 'x'));
    CHECK((copies(texts, "key") == std::vector(2, std::optional{std::string(size, 'x')})));
  }
  CHECK(cluster.log.count() == 0);
}

TEST_CASE("a node that cannot prove itself is refused, and learns why") {
  const scratch_folder folder;
  const auto refused = [](const config& ours, const config& theirs, const std::string& why) {
    grid cluster{1, ours};
    check_error(refusal_by(cluster, theirs), errc::join_failed, {why});
    CHECK(cluster.log.count(secret) == 0);
    CHECK(cluster.open().execute_on_key("key", add{1}) == 1);
  };
  const auto ours = certified(folder, "ours");
  auto foreign = certified(folder, "theirs");
  refused({.secret = secret}, {}, "the other has neither");
  refused({}, {.secret = secret}, "the other has neither");
  refused({.secret = secret}, {.secret = "another secret of enough bytes"}, "the same secret");
  refused({.secret = secret}, ours, "tls_ca");
  refused(ours, {.secret = secret}, "the same secret");
  refused(ours, foreign, "tls_ca");

  // It trusts ours too, so only the member can object.
  foreign.tls_ca = folder.write("both.pem", partita::detail::read_small_file(ours.tls_ca) +
                                                partita::detail::read_small_file(foreign.tls_ca));
  refused(ours, foreign, "unknown ca");
  foreign.tls_ca = ours.tls_ca;
  grid cluster{1, ours};
  check_error(refusal_by(cluster, foreign), errc::invalid_argument, {"tls_ca has not signed"});
  foreign.tls_key = ours.tls_key;
  check_error(refusal_by(cluster, foreign), errc::invalid_argument, {"tls_key"});
}

TEST_CASE("a secret is the same however its file was saved") {
  const scratch_folder folder;
  grid cluster{1, {.secret = secret}};
  const partita::node client{
      {.seeds = {cluster[0].self().address},
       .role = partita::role::client,
       .secret_file = folder.write("s", fmt::format("\xEF\xBB\xBF{} \r\n", secret))}};
  CHECK(client.members().size() == 1);
}

TEST_CASE("sealed bytes show nothing, open wherever they are cut, and take no change") {
  const auto own = std::make_shared<const partita::detail::tls_identity>(config{.secret = secret});
  tls_session dialler{own, true};
  tls_session other{own, false};
  std::mt19937 random{1};
  buffer opened;
  const auto carry = [&](std::string_view text) {
    buffer bytes;
    bytes.append(text);
    dialler.seal(bytes);
    while (!bytes.empty()) {
      if (mentions(bytes.view(), "private"))
        FAIL("it is in the clear");
      buffer reply;
      const auto cut = random() % bytes.size();
      other.open(bytes.view().substr(0, cut), opened, reply);
      other.open(bytes.view().substr(cut), opened, reply);
      bytes.truncate(0);
      dialler.open(reply.view(), opened, bytes);
    }
  };
  constexpr std::size_t past_one_key = 70'000;
  for (std::size_t sent = 0; sent < past_one_key; ++sent)
    carry("private");
  CHECK(opened.size() == 7 * past_one_key);
  CHECK(opened.view().ends_with("privateprivate"));

  buffer forged;
  forged.append("private");
  dialler.seal(forged);
  forged.data()[8] ^= 1;
  check_error(error_of([&] { other.open(forged.view(), opened, forged); }), errc::join_failed,
              {"TLS"});
}

} // namespace
} // namespace test::security
