#include "../support/catch.hpp"

#include <partita/messages/archive/canonical.hpp>
#include <partita/messages/archive/iarchive.hpp>

#include <boost/serialization/base_object.hpp>
#include <boost/serialization/binary_object.hpp>
#include <boost/serialization/bitset.hpp>
#include <boost/serialization/complex.hpp>
#include <boost/serialization/deque.hpp>
#include <boost/serialization/forward_list.hpp>
#include <boost/serialization/optional.hpp>
#include <boost/serialization/queue.hpp>
#include <boost/serialization/vector.hpp>

#include <random>
#include <unordered_map>
#include <unordered_set>

using namespace partita::detail;
using namespace test;
using partita::errc;

namespace archived {

struct shape {
  std::string name;

  bool operator==(const shape&) const = default;
  void serialize(auto& ar, unsigned) { ar& BOOST_SERIALIZATION_NVP(name); }
};

class circle : public shape {
public:
  circle() = default;
  explicit circle(double radius) : shape{"circle"}, radius_(radius) {}
  bool operator==(const circle&) const = default;

private:
  friend class boost::serialization::access;

  void save(auto& ar, unsigned /*version*/) const {
    ar << boost::serialization::base_object<shape>(*this) << 2 * radius_;
  }
  void load(auto& ar, unsigned /*version*/) {
    ar >> boost::serialization::base_object<shape>(*this) >> radius_;
    radius_ /= 2;
  }
  BOOST_SERIALIZATION_SPLIT_MEMBER()

  double radius_ = 0;
};

struct foreign {
  std::array<char, 4> tag{};
  bool operator==(const foreign&) const = default;
};

template <class Archive>
// NOLINTNEXTLINE(misc-use-internal-linkage): as users write it
void serialize(Archive& ar, foreign& x, unsigned /*version*/) {
  ar& boost::serialization::make_binary_object(x.tag.data(), x.tag.size());
}

template <int Version>
struct account {
  int balance = 0;
  std::string owner = "nobody";

  void serialize(auto& ar, unsigned version) {
    ar & balance;
    if (version >= 2)
      ar & owner;
  }
};

struct tree {
  std::vector<tree> children;
  void serialize(auto& ar, unsigned) { ar & children; } // NOLINT(misc-no-recursion)
};

enum class colour : std::uint8_t { red, green };

using medley = std::tuple<std::map<std::string, std::vector<std::optional<int>>>,
                          std::variant<std::monostate, std::string, circle>, std::vector<bool>,
                          std::unordered_set<int>, std::forward_list<int>, std::list<colour>>;

} // namespace archived

BOOST_CLASS_VERSION(archived::account<1>, 1)
BOOST_CLASS_VERSION(archived::account<2>, 2)

using namespace archived;

namespace {

template <class T>
bool survives(const T& x) {
  const auto bytes = to_bytes(x);
  return from_bytes<T>(bytes) == x && serialized_size(x) == bytes.size();
}

medley some_medley() {
  return {{{"a", {1, std::nullopt}}, {"", {}}},
          circle{2},
          {true, false},
          {1, 2, 3},
          {4, 5},
          {colour::green}};
}

} // namespace

TEST_CASE("standard types come back as they were written") {
  CHECK(survives(some_medley()));
  CHECK(survives(std::string{"with\0zero", 9}));
  CHECK(survives(std::vector<double>(1000, -0.5)));
  CHECK(survives(std::deque<std::u16string>{u"x", u""}));
  CHECK(survives(std::multimap<int, int>{{1, 2}, {1, 1}}));
  CHECK(survives(std::pair{std::chrono::system_clock::now(), 3ms}));
}

TEST_CASE("Boost's idioms and adaptors work") {
  CHECK(survives(circle{1.5}));
  CHECK(survives(foreign{{'a', 'b', 'c', 'd'}}));
  CHECK(survives(boost::optional<shape>{shape{"square"}}));
  CHECK(survives(std::bitset<70>{12345}));
  CHECK(survives(std::complex<double>{1, 2}));
  CHECK(survives(std::queue<int>{{1, 2, 3}}));
}

TEST_CASE("an older class version is read, and a newer one is refused") {
  const auto upgraded = from_bytes<account<2>>(to_bytes(account<1>{7}));
  CHECK(upgraded.balance == 7);
  CHECK(upgraded.owner == "nobody");
  check_error(error_of([] { return from_bytes<account<1>>(to_bytes(account<2>{})); }),
              errc::serialization_failed, {"account<1>", "version 2"});
}

TEST_CASE("a rise in the class version leaves a key's hash alone") {
  CHECK(key_hash::of(account<0>{7}).bits() == key_hash::of(account<1>{7}).bits());
  CHECK(key_hash::of(account<0>{7}).bits() != key_hash::of(account<0>{8}).bits());
}

TEST_CASE("key hashes are those of every other build") {
  CHECK(key_hash::of(std::string{}).bits() == 0x2d06800538d394c2U); // XXH3 of nothing
  CHECK(key_hash::of(0).bits() == 0xe220a8397b1dcdafU);             // SplitMix64 from zero
  CHECK(key_hash::of(-5).bits() == key_hash::of(std::int64_t{-5}).bits());
}

TEST_CASE("equal unordered containers are the same, whatever their order") {
  using nested = std::unordered_map<int, std::unordered_set<std::string>>;
  nested rising;
  nested falling(1000);
  for (int i = 0; i < 50; ++i) {
    rising[i % 5].insert(std::to_string(i));
    falling[(49 - i) % 5].insert(std::to_string(49 - i));
  }
  REQUIRE(to_bytes(rising) != to_bytes(falling));
  CHECK(same(rising, falling));
  CHECK(key_hash::of(rising).bits() == key_hash::of(falling).bits());
  falling[0].insert("more");
  CHECK_FALSE(same(rising, falling));
}

TEST_CASE("a length beyond the input is refused before anything is allocated") {
  const std::string huge = "\xff\xff\xff\xff\xff\xff\xff\x0f";
  check_error(error_of([&] { return from_bytes<std::string>(huge); }), errc::serialization_failed);
  check_error(error_of([&] { return from_bytes<std::vector<shape>>(huge); }),
              errc::serialization_failed);
  check_error(error_of([&] { return from_bytes<std::forward_list<int>>('\0' + huge); }),
              errc::serialization_failed, {"length"});
}

TEST_CASE("nesting is limited in both directions") {
  tree deep;
  std::string bytes;
  for (auto* tip = &deep; bytes.size() <= 2 * partita::limits::nesting;
       tip = &tip->children.emplace_back())
    bytes += {'\0', '\1'};
  check_error(error_of([&] { return to_bytes(deep); }), errc::too_large);
  check_error(error_of([&] { return from_bytes<tree>(bytes + '\0' + '\0'); }), errc::too_large);
}

TEST_CASE("cut input is refused, and damaged input is read or refused") {
  const auto bytes = to_bytes(some_medley());
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_THROWS_AS(from_bytes<medley>(bytes.substr(0, size)), partita::error);
  CHECK_THROWS_AS(from_bytes<medley>(bytes + 'x'), partita::error);

  std::mt19937 random{1};
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    auto damaged = bytes;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      from_bytes<medley>(damaged);
    } catch (const partita::error&) {
      ++refused;
    }
  }
  CHECK(refused > 1000);
}
