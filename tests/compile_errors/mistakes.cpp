// Each mistake must give exactly one error, with the text that stands beside it.

#include <partita/partita.hpp>

using counter = partita::entry<std::string, int>;

struct plain {
  int field = 0;
};

struct viewer {
  std::string_view text;
  void serialize(auto& ar, unsigned) { ar & text; }
};

// NOLINTNEXTLINE(misc-use-internal-linkage): it must be compiled
void use([[maybe_unused]] const partita::node& node, const partita::map<std::string, int>& map) {
#if MISTAKE == 1 // cannot be serialized
  node.map<std::string, plain>("plain").put("a", {});
#elif MISTAKE == 2  // an entry processor is a function object
  map.execute_on_key("a", [](partita::entry<int, int>&) {});
#elif MISTAKE == 3  // must not be noexcept
  map.execute_on_key("a", [](counter&, int) noexcept {}, 1);
#elif MISTAKE == 4  // a pointer or a view
  map.execute_on_key("a", [](const counter& e) { return std::string_view{e.key()}; });
#elif MISTAKE == 5  // a pointer or a view
  node.map<std::string, viewer>("views");
#elif MISTAKE == 6  // in place of its captures
  map.execute_on_key("a", [by = map.size()](counter& e) { e.set(static_cast<int>(by)); });
#elif MISTAKE == 7  // a predicate is
  map.execute_on_entries([](counter&) {}, [](int) { return true; });
#elif MISTAKE == 8  // a pointer or a view
  map.execute_on_keys({"a"}, [](counter& e) { return &e.value(); });
#elif MISTAKE == 9  // as in flat_map<T>(f)
  partita::pipeline{}.read(partita::sources::range(0, 1)).flat_map([](auto, auto& emit) {
    emit(0.5);
  });
#elif MISTAKE == 10 // in place of its captures
  partita::pipeline{}
      .read(partita::sources::range(0, 1))
      .filter([most = map.size()](std::size_t n) { return n < most; });
#elif MISTAKE == 11 // of another class
  map.query(partita::attribute(partita::field<&plain::field>).above(1)).count();
#elif MISTAKE == 12 // say what to add
  map.query().aggregate(partita::aggregates::summing{});
#else
  map.execute_on_key("a", [](counter& e) { e.set(1); });
#endif
}
