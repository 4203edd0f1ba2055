#pragma once

// What the tests and the server that is built apart from them both know.

#include <partita/partita.hpp>

namespace served {

using account = partita::entry<std::string, std::int64_t>;

struct deposit {
  std::int64_t operator()(account& e, std::int64_t amount) const {
    e.set((e.exists() ? e.value() : 0) + amount);
    return e.value();
  }
};

struct is_rich {
  bool operator()(const std::string& /*owner*/, std::int64_t balance) const {
    return balance >= 100;
  }
};

struct doubled {
  std::optional<std::int64_t> operator()(const std::string& /*owner*/,
                                         std::optional<std::int64_t> balance) const {
    return 2 * balance.value_or(0);
  }
};

struct close_account {
  void operator()(auto& e) const { e.remove(); }
};

struct own_index {
  std::size_t index = 0;

  void init(const partita::processor_context& at) { index = at.member().index; }
  void complete(partita::outbox<std::size_t>& out) const { out.push(index); }
  void serialize(auto& /*ar*/, unsigned) {}
};

} // namespace served
