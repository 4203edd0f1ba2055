// Any bytes give a value or an error, for types as users write them. A value that was read comes
// back the same from its own bytes.

#include <partita/messages/archive/canonical.hpp>
#include <partita/messages/stored_map.hpp>

#include <boost/mp11/algorithm.hpp>
#include <boost/serialization/bitset.hpp>
#include <boost/serialization/deque.hpp>
#include <boost/serialization/forward_list.hpp>
#include <boost/serialization/list.hpp>
#include <boost/serialization/optional.hpp>
#include <boost/serialization/queue.hpp>

#include <cstdlib>
#include <unordered_map>
#include <unordered_set>

namespace {

using namespace partita::detail;

struct nothing {
  void serialize(auto& /*ar*/, unsigned) {}
};

struct tree {
  std::string label;
  std::vector<tree> branches;
  void serialize(auto& ar, unsigned) { ar & label & branches; }
};

struct bulky {
  std::array<std::int64_t, 64> numbers{};
  void serialize(auto& ar, unsigned) { ar& numbers[0]; }
};

using types = boost::mp11::mp_list<
    std::string, tree, cluster_map, std::vector<bool>, std::vector<double>, std::vector<nothing>,
    std::vector<bulky>, std::vector<std::vector<std::string>>,
    std::unordered_map<std::string, std::vector<int>>, std::unordered_set<int>,
    std::map<int, std::multiset<std::string>>,
    std::tuple<bool, std::optional<std::string>, std::array<short, 3>>,
    std::vector<std::variant<int, std::string, tree>>, std::deque<std::list<std::string>>,
    std::forward_list<boost::optional<int>>, std::queue<std::bitset<40>>>;

template <class T>
void check(const T& value) noexcept { // NOLINT(bugprone-exception-escape): an error is a finding
  if (to_bytes(from_bytes<T>(to_bytes(value)), form::canonical) != to_bytes(value, form::canonical))
    std::abort();
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  constexpr auto count = boost::mp11::mp_size<types>::value;
  if (size != 0)
    boost::mp11::mp_with_index<count>(data[0] % count, [&](auto index) {
      check(from_bytes<boost::mp11::mp_at<types, decltype(index)>>(
          {reinterpret_cast<const char*>(data) + 1, size - 1}));
    });
  return 0;
} catch (const partita::error&) {
  return 0;
} catch (const std::invalid_argument&) { // how a type's own code refuses, here Boost's for bitset
  return 0;
}
