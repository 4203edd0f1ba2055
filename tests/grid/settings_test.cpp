#include "../support/grid.hpp"
#include "../support/scratch_folder.hpp"

#include <spdlog/logger.h>

namespace test::settings {
namespace {

partita::error refusal_of_file(std::string_view text) {
  const scratch_folder folder;
  return error_of(
      [&] { return partita::node{partita::read_config(folder.write("a.toml", text))}; });
}

// NOLINTBEGIN(concurrency-mt-unsafe): no node runs meanwhile
struct variable {
  variable(const char* which, const char* text) : name(which) { setenv(name, text, 1); }
  variable(const variable&) = delete;
  variable& operator=(const variable&) = delete;
  ~variable() { unsetenv(name); }

  const char* name;
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_CASE("settings come from the defaults, then the file, then the environment") {
  const scratch_folder folder;
  const auto path = folder.write("a.toml", "\xEF\xBB\xBFlisten = 5701\r\n"
                                           "seeds = ['a:1', 'b:2']\r\n"
                                           "zone = 'from the file'\r\n"
                                           "role = 'witness'\r\n"
                                           "failure_timeout = '3 s'\r\n"
                                           "leave_timeout = 0\r\n"
                                           "memory_limit = '2GiB'\r\n"
                                           "join_only = true\r\n"
                                           "log_level = 'error'\r\n"
                                           "libraries = ['lib/a.so', '/b.so']");
  const variable zone{"PARTITA_ZONE", "from the environment"};
  const variable etcd{"PARTITA_ETCD", "c:3, d:4"};
  const variable from_kubernetes{"PARTITA_SERVICE_PORT", "5701"};
  const auto read = partita::read_config(path, {.name = "kept", .zone = "lost"});
  CHECK(read.listen == "5701");
  CHECK(read.seeds == std::vector<std::string>{"a:1", "b:2"});
  CHECK(read.etcd == std::vector<std::string>{"c:3", "d:4"});
  CHECK(read.name == "kept");
  CHECK(read.zone == "from the environment");
  CHECK(read.role == partita::role::witness);
  CHECK(read.failure_timeout == 3s);
  CHECK(read.leave_timeout == 0s);
  CHECK(read.memory_limit == 2048 * partita::limits::mib);
  CHECK(read.join_only);
  CHECK(read.logger->level() == spdlog::level::err);
  CHECK(read.libraries == std::vector<std::string>{folder.path / "lib/a.so", "/b.so"});
}

TEST_CASE("a misspelt or conflicting setting is refused by name") {
  const auto refused = [](std::string_view text, std::initializer_list<std::string> parts) {
    check_error(refusal_of_file(text), errc::invalid_argument, parts);
  };
  refused("\nlisen = '5701'", {"a.toml:2", "\"lisen\"", "did you mean listen"});
  refused("[node]\nlisten = '5701'", {"no setting \"node\""});
  refused("zone = 'a'\nzone = 'b'", {"a.toml:2", "zone"});
  refused("zone = ['a']", {"zone"});
  refused("zone = true", {"zone"});
  refused("failure_timeout = 2", {"failure_timeout", "2s"});
  refused("partitions = -1", {"partitions", "-1"});
  refused("memory_limit = '99999999999GiB'", {"memory_limit"});
  refused("insecure = 'no'", {"insecure", "true or false"});
  refused("listen = '1'\nseeds = ['1']\netcd = ['2']", {"seeds", "etcd"});
  refused("etcd_user = 'me'", {"etcd_user"});
  refused("secret = 'sixteen bytes long'\nsecret_file = 'x'", {"secret_file", "conflict"});
  refused("secret = 'sixteen bytes long'\ninsecure = true", {"insecure", "conflict"});
  refused("secret = 'short'", {"16 bytes"});
  refused("secret_file = 'missing'", {"secret_file", "missing", "No such file"});
  refused("tls_key = 'x'", {"tls_certificate"});
  refused("libraries = ['missing.so']", {"libraries", "missing.so"});
  // Addresses from the range for documentation. They are refused before any socket is made.
  refused("metrics = '192.0.2.1:9701'", {"metrics", "loopback"});
  refused("listen = '0'\netcd = ['http://192.0.2.1:2379']", {"etcd", "https"});
  refused(std::string(2 * partita::limits::mib, '#'), {"1 MiB"});
  const variable misspelt{"PARTITA_SEDS", "5701"};
  refused("", {"PARTITA_SEDS", "did you mean seeds"});
}

TEST_CASE("no error shows a secret") {
  const std::string text =
      GENERATE("secret = 7777777777777777777777777777", "secret = 777777777777777777",
               "secrt = '7777777777777777777'", "etcd_password = [\"7777777\"]",
               "listen = '0'\netcd = ['https://me:7777777@localhost:1']");
  CHECK_FALSE(mentions(refusal_of_file(text).what(), "7777777"));
}

} // namespace
} // namespace test::settings
