// Two types with one name. It prints why its node cannot start.

#include <partita/partita.hpp>

#include <iostream>

struct grow {};
struct shrink {};

PARTITA_NAME(grow, "change");
PARTITA_NAME(shrink, "change");

int main() try { const partita::node node; } catch (const partita::error& failure) {
  std::cout << to_string(failure.code()) << ": " << failure.what() << '\n';
}
