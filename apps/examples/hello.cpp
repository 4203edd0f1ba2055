#include <partita/partita.hpp>

struct city {
  std::string name, province;
  std::int64_t population = 0;
  void serialize(auto& ar, unsigned) { ar & name & province & population; }
};

struct grow {
  std::int64_t by = 1;
  auto operator()(partita::entry<std::string, city>& e) const { return e.edit().population += by; }
  void serialize(auto& ar, unsigned) { ar & by; }
};

int main() {
  const partita::node node{partita::config{}}; // one member, no open port
  const auto cities = node.map<std::string, city>("cities", {.backups = 1});
  cities.put("Markham", {"Markham", "Ontario", 0});
  fmt::print("Markham has {} people\n", cities.execute_on_key("Markham", grow{5}));
}
