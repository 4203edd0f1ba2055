#pragma once

#include <partita/partita.hpp>

namespace partita::apps {

struct city {
  std::string name, province;
  std::int64_t population = 0;

  void serialize(auto& ar, unsigned) { ar & name & province & population; }
};

struct grow {
  std::int64_t by = 1;

  std::int64_t operator()(entry<std::string, city>& e) const { return e.edit().population += by; }
  void serialize(auto& ar, unsigned) { ar & by; }
};

} // namespace partita::apps
