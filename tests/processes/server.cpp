// A member that only serves: server LISTEN SEED...

#include "shared_types.hpp"

#include <spdlog/logger.h>

#include <iostream>

namespace served {

/// The tests know it by another name in their source.
struct audit_before_its_renaming {
  std::string operator()(const account& e) const { return e.key(); }
};

} // namespace served

PARTITA_REGISTER(served::deposit);
PARTITA_REGISTER(served::is_rich);
PARTITA_REGISTER(served::doubled);
PARTITA_REGISTER(served::own_index);
PARTITA_REGISTER(served::audit_before_its_renaming, "audit");
PARTITA_REGISTER_FOR(std::string, std::int64_t, served::close_account);
PARTITA_REGISTER_MAP(int, int);

int main(int argc, char** argv) try {
  const partita::node node{{.listen = argv[1],
                            .seeds = {argv + 2, argv + argc},
                            .logger = std::make_shared<spdlog::logger>(""),
                            .failure_timeout = std::chrono::minutes{5},
                            .leave_timeout = {}}};
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
