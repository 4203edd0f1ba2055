// Edges, the contract of processors, and the kit that tests them.

#include "../support.hpp"

namespace test {
namespace {

namespace meta = partita::meta_supplier;
using partita::outbox;

/// Emits `count` numbers of its own, or with `period` the same ones as every other.
struct numbers {
  int count = 0;
  int period = 0;
  int first = 0;
  int next = 0;

  void init(const partita::processor_context& at) {
    first = period != 0 ? 0 : count * static_cast<int>(at.global_index());
  }
  bool complete(outbox<int>& out) {
    for (; next < count && !out.full(); ++next)
      out.push(period != 0 ? next % period : first + next);
    return next == count;
  }
  void serialize(auto& ar, unsigned) { ar & count & period; }
};

/// Emits each item with its own global index.
struct signer {
  std::size_t index = 0;

  void init(const partita::processor_context& at) { index = at.global_index(); }
  void process(int item, outbox<std::pair<int, std::size_t>>& out) const {
    out.push({item, index});
  }
  void serialize(auto& /*ar*/, unsigned) {}
};

/// Tells the order in which its functions are called.
struct chronicler {
  using inputs = std::tuple<int, int>;

  std::string story;

  template <std::size_t Input>
  void process(partita::input<Input> /*which*/, int /*item*/) {
    if (const char letter = Input == 0 ? 'a' : 'b'; !story.ends_with(letter))
      story += letter;
  }
  void complete_edge(std::size_t input) { story += std::to_string(input); }
  void complete(outbox<std::string>& out) const { out.push(story); }
  void serialize(auto& /*ar*/, unsigned) {}
};

struct relay {
  static void process(int item, outbox<int>& out) { out.push(item); }
};

struct echo {
  static void process(std::string_view text, outbox<std::string_view>& out) { out.push(text); }
};

/// Emits each number as often as it says, in as many calls as that takes.
struct repeater {
  int done = 0;

  bool process(int times, outbox<int>& out) {
    for (; done < times && !out.full(); ++done)
      out.push(times);
    return done == times && (done = 0, true);
  }
  void serialize(auto& /*ar*/, unsigned) {}
};

struct stalled {
  static bool process(int /*item*/) { return false; }
};

using shaper = std::function<void(const partita::edge<int>&)>;

/// For each item, the consumers that it has reached, as digits. Each member has two producers.
std::map<int, std::string> deliveries(harness::cluster& sim, const shaper& shape, numbers source,
                                      const auto& consumers) {
  partita::dag graph;
  const auto from = graph.vertex("from", meta::of(source));
  const auto to = graph.vertex("to", consumers);
  shape(graph.edge(from, to));
  std::map<int, std::string> found;
  for (const auto& [item, index] : sim.client().submit(graph).collect(to))
    found[item] += std::to_string(index);
  return found;
}

TEST_CASE("each kind of edge brings each item to the processors that it promises") {
  harness::cluster sim{{.seed = GENERATE(0U, 1U)}};
  constexpr int each = 3000;
  const auto check = [&](const shaper& shape, const auto& is_right) {
    const auto found = deliveries(sim, shape, {each}, meta::of(signer{}));
    REQUIRE(found.size() == std::size_t{6} * each);
    std::set<std::string> seen;
    for (const auto& [item, consumers] : found)
      if (seen.insert(consumers); !is_right(item / each, consumers))
        FAIL("item " << item << " went to " << consumers);
    return seen.size();
  };
  const auto is_near = [](int from, const std::string& to) {
    return to.size() == 1 && (to[0] - '0') / 2 == from / 2;
  };
  const auto is_one = [](int, const std::string& to) { return to.size() == 1; };
  const auto is_own = [](int from, const std::string& to) { return to == std::to_string(from); };

  CHECK(check([](const auto&) {}, is_near) == 6);
  CHECK(check([](const auto& e) { e.distributed(); }, is_one) == 6);
  CHECK(check([](const auto& e) { e.partitioned(); }, is_near) == 6);
  CHECK(check([](const auto& e) { e.isolated(); }, is_own) == 6);
  CHECK(check([](const auto& e) { e.fused(); }, is_own) == 6);
  check([](const auto& e) { e.broadcast(); },
        [](int from, const auto& to) {
          return to == fmt::format("{}{}", from / 2 * 2, from / 2 * 2 + 1);
        });
  check([](const auto& e) { e.broadcast().distributed(); },
        [](int, const auto& to) { return to == "012345"; });
  check([](const auto& e) { e.all_to_one(); },
        [](int from, const auto& to) { return to == std::to_string(from / 2 * 2); });
  check([](const auto& e) { e.all_to_one().distributed(); },
        [](int, const auto& to) { return to == "0"; });
  CHECK(check([](const auto& e) { e.fan_out(); },
              [](int, const auto& to) { return to == "024" || to == "135"; }) == 2);
}

TEST_CASE("a distributed edge brings a key to one processor, on the primary of that key") {
  harness::cluster sim;
  const auto table = sim.node(0).table();
  const auto found = deliveries(
      sim, [](const auto& e) { e.partitioned().distributed(); }, {200, 200}, meta::of(signer{}));
  REQUIRE(found.size() == 200);
  for (const auto& [key, consumers] : found) {
    REQUIRE(consumers == std::string(6, consumers.front()));
    REQUIRE(table.primary_of(table.partition_of(key)).index ==
            static_cast<std::size_t>(consumers.front() - '0') / 2);
  }
}

TEST_CASE("a local edge finds a vertex that is on one member") {
  harness::cluster sim;
  const std::array<shaper, 4> shapes{[](const auto&) {}, [](const auto& e) { e.partitioned(); },
                                     [](const auto& e) { e.isolated(); },
                                     [](const auto& e) { e.all_to_one(); }};
  for (const auto& shape : shapes)
    CHECK(deliveries(sim, shape, {10}, meta::prefer_local_parallelism_on_single_member(4, signer{}))
              .size() == 60);
}

TEST_CASE("edges are read in the order of their priorities, and each input is completed") {
  harness::cluster sim;
  partita::dag graph;
  const auto source = graph.vertex("source", meta::of(numbers{100'000}));
  const auto both = graph.vertex("both", meta::force_total_parallelism_one(chronicler{}));
  const auto later = graph.edge(source, both, 0);
  graph.edge(source, both, 1).priority(-1);
  check_error(error_of([&] { graph.check(); }), errc::invalid_argument, {"\"both\"", "deadlock"});
  later.buffered();
  CHECK(sim.node(1).submit(graph).collect(both) == std::vector<std::string>{"b1a0"});
  check_error(error_of([&] { sim.node(1).submit(graph, {.memory_limit = 1'000'000}).join(); }),
              errc::memory_limit, {"\"both\"", "1000000 bytes"});
}

TEST_CASE("a bad graph is refused before it starts, with the vertex") {
  const partita::node node;
  partita::dag graph;
  const auto source = graph.vertex("source", meta::of(numbers{}));
  const auto one = graph.vertex("one", meta::of(relay{}));
  const auto refusal = [&](std::initializer_list<std::string> parts) {
    const auto failure = error_of([&] { node.submit(graph).join(); });
    check_error(failure, errc::invalid_argument, parts);
    CHECK(failure.outcome() == outcome::not_applied);
  };
  refusal({"\"one\"", "no edge to its input 0"});
  const auto first = graph.edge(source, one);
  SECTION("a cycle") {
    const auto two = graph.vertex("two", meta::of(relay{}));
    graph.edge(one, two);
    graph.edge(two, one);
    refusal({"\"one\"", "cycle"});
  }
  SECTION("other types") {
    const auto text = graph.vertex("text", meta::of(echo{}));
    check_error(error_of([&] { return graph.edge(one, text); }), errc::invalid_argument,
                {"\"text\"", "\"one\" emits int"});
    check_error(error_of([&] { return graph.edge(one, source); }), errc::invalid_argument,
                {"\"source\" has 0 inputs"});
    check_error(error_of([&] { return partita::dag{}.edge(source, one); }), errc::invalid_argument,
                {"another graph"});
  }
  SECTION("a fused vertex with its own parallelism") {
    first.fused();
    one.local_parallelism(3);
    refusal({"\"one\"", "fused"});
  }
  SECTION("a deadlock between two vertices that each wait for the other's source") {
    const auto other = graph.vertex("other", meta::of(numbers{}));
    for (const int sign : {1, -1}) {
      const auto both = graph.vertex(fmt::format("both{}", sign), meta::of(chronicler{}));
      graph.edge(source, both, 0).priority(sign);
      graph.edge(other, both, 1);
    }
    refusal({"\"both", "deadlock"});
  }
}

TEST_CASE("a graph prints as Graphviz") {
  partita::dag graph;
  const auto source = graph.vertex("a \"source\"", meta::of(numbers{})).local_parallelism(2);
  graph.edge(source, graph.vertex("relay", meta::of(relay{})))
      .partitioned()
      .distributed()
      .priority(1);
  CHECK((std::ostringstream{} << graph).str() == R"(digraph job {
  node [shape=box];
  v0 [label="a \"source\"\nx2"];
  v1 [label="relay"];
  v0 -> v1 [label="distributed partitioned, priority 1"];
  v1 -> submitter;
}
)");
}

TEST_CASE("a consumer that takes nothing holds its producers up, on every member") {
  harness::cluster sim;
  partita::dag graph;
  const auto source = graph.vertex("source", meta::of(numbers{100'000'000, 1}));
  graph.edge(source, graph.vertex("sink", meta::force_total_parallelism_one(stalled{})));
  const auto job = sim.client().submit(graph);
  sim.advance(300ms);
  const auto emitted = job.report().vertex("source").emitted;
  CHECK(emitted > 0);
  CHECK(emitted * sizeof(int) <=
        6 * (partita::limits::channel_batches + 1) * 64 * partita::limits::kib);
  sim.advance(300ms);
  CHECK(job.report().vertex("source").emitted == emitted);
  CHECK(job.cancel());
  check_error(error_of([&] { job.join(); }), errc::cancelled);
}

TEST_CASE("a processor may take several calls for one item, fused or not") {
  harness::cluster sim{{.members = 1, .cores = 1}};
  partita::dag graph;
  const auto repeat = graph.vertex("repeat", meta::of(repeater{}));
  const auto way = graph.edge(graph.vertex("source", meta::of(numbers{400})), repeat);
  if (GENERATE(false, true))
    way.fused();
  const auto job = sim.node(0).submit(graph);
  const auto items = job.collect(repeat);
  CHECK(std::ranges::is_sorted(items));
  CHECK(job.report().vertex("repeat") == partita::vertex_counts{"repeat", 400, 399 * 400 / 2});
}

TEST_CASE("the kit finds a processor that goes wrong when its outbox is full") {
  CHECK(harness::test_processor{repeater{}}.input({2, 0, 3}).check({2, 2, 3, 3, 3}));
  CHECK(harness::test_processor{echo{}}.input({"b", "a"}).check_in_any_order({"a", "b"}));
  CHECK(harness::test_processor{chronicler{}}.input<1>({1}).input<0>({2}).check({"b1a0"}));

  struct forgetful {
    static void process(int item, outbox<int>& out) {
      for (int i = 0; i < 2 && !out.full(); ++i)
        out.push(item);
    }
  };
  struct flooding {
    static void complete(outbox<int>& out) {
      for (int i = 0; i < 20'000; ++i)
        out.push(0);
    }
  };
  check_text(harness::test_processor{forgetful{}}.input({5}).check({5, 5}).text,
             {"room for 1", "[5]"});
  check_text(harness::test_processor{flooding{}}.check(std::vector(20'000, 0)).text,
             {"full outbox", "complete"});
  check_text(harness::test_processor{stalled{}}.input({1}).check({}).text, {"never finishes"});
}

} // namespace
} // namespace test
