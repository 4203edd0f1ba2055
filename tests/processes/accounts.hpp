#pragma once

// An application in two releases. The second has a new field, and a processor for it.

#include <partita/partita.hpp>

#ifndef ACCOUNTS_RELEASE
#define ACCOUNTS_RELEASE 2 // NOLINT(*-macro-to-enum): the build sets it
#endif

namespace accounts {

struct account {
  std::int64_t balance = 0;
  std::int64_t notes = 0;

  void serialize(auto& ar, unsigned version) {
    ar & balance;
    if (version >= 2)
      ar & notes;
  }
};

using entry = partita::entry<std::int64_t, account>;

struct deposit {
  void operator()(entry& e) const {
    if (!e.exists())
      e.set({});
    ++e.edit().balance;
  }
};

struct note {
  void operator()(entry& e) const { ++e.edit().notes; }
};

} // namespace accounts

BOOST_CLASS_VERSION(accounts::account, ACCOUNTS_RELEASE)
