#include "../support/city.hpp"
#include "demos.hpp"
#include "trio.hpp"

#include <unistd.h>

#include <csignal>
#include <future>

namespace partita::apps {
namespace {

struct greeting {
  std::size_t member = 0, local_index = 0, global_index = 0, partitions = 0;
  pid_t process = 0;

  void serialize(auto& ar, unsigned) {
    ar & member & local_index & global_index & partitions & process;
  }
};

struct greeter {
  greeting own;

  void init(const processor_context& context) {
    own.global_index = context.global_index();
    own.partitions = context.partitions().size();
    own.process = getpid();
  }
  void complete(outbox<greeting>& out) const { out.push(own); }
};

struct greeters {
  std::size_t member = 0;

  std::vector<greeter> get(std::size_t count) const {
    std::vector<greeter> made;
    while (made.size() < count)
      made.push_back({{.member = member, .local_index = made.size()}});
    return made;
  }
  void serialize(auto& ar, unsigned) { ar & member; }
};

struct greeters_by_member {
  static auto get(std::span<const member> /*members*/) {
    return [](const member& who) { return greeters{who.index}; };
  }
};

class tour {
public:
  bool run() {
    show_members();
    count_up();
    visit_all();
    run_job();
    fmt::print("\n{}\n", is_right_ ? "Every figure is right." : "A figure is WRONG.");
    return is_right_;
  }

private:
  std::string_view mark(bool holds) {
    is_right_ &= holds;
    return holds ? "" : "  <- WRONG";
  }

  void show_members() const {
    const auto table = cluster_.node().table();
    fmt::print("1. Three processes form a cluster, and share {} partitions. Each partition is an "
               "actor.\n",
               table.size());
    for (const auto& who : table.members()) {
      std::size_t owned = 0;
      for (partition_id partition = 0; partition < table.size(); ++partition)
        owned += table.primary_of(partition) == who ? 1U : 0U;
      fmt::print("   {} at {} is process {}, and the primary of {} partitions\n", to_string(who),
                 who.address, cluster_.pid_of(who), owned);
    }
  }

  void count_up() {
    fmt::print("\n2. Two threads raise the population of Markham by one, 10,000 and 20,000 times.\n"
               "   There is no lock: each call is a message to the actor of Markham's partition,\n"
               "   which runs it and forwards it to the backup. The backup answers the caller.\n");
    cities_.put("Markham", {"Markham", "Ontario", 0});
    std::promise<void> halfway;
    const auto is_halfway = halfway.get_future();
    const auto raise = [&](int times) {
      for (int i = 0; i < times; ++i)
        if (cities_.execute_on_key("Markham", grow{1}) == 15'000)
          halfway.set_value();
    };
    const auto start = std::chrono::steady_clock::now();
    auto first = std::async(std::launch::async, raise, 10'000);
    auto second = std::async(std::launch::async, raise, 20'000);
    is_halfway.wait_for(std::chrono::minutes{1});
    replace_a_holder();
    first.get();
    second.get();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    fmt::print("   That took {:.2f} s, and no call failed or applied twice.\n", took.count());
    wait_for_repair();
    for (std::string_view role = "primary";
         const auto& [who, value] : cities_.copies_of("Markham")) {
      const auto population = value ? value->population : 0;
      fmt::print("   The {} on {} holds {}{}\n", std::exchange(role, "backup"), to_string(who),
                 population, mark(population == 30'000));
    }
  }

  void replace_a_holder() {
    const auto holders = cities_.holders_of("Markham");
    const bool is_primary = holders.front() != cluster_.node().self();
    const auto& victim = holders.at(is_primary ? 0 : 1);
    fmt::print("   At 15,000, Markham's {}, {}, gets kill -9, and a new member starts.\n",
               is_primary ? "primary" : "backup", to_string(victim));
    kill(cluster_.pid_of(victim), SIGKILL);
    cluster_.start_another();
  }

  void wait_for_repair() {
    const auto& node = cluster_.node();
    const auto is_whole = [&] { return node.members().size() == 3 && node.health().is_settled(); };
    for (int waits = 0; !is_whole() && waits < 3000; ++waits)
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    fmt::print("   The new member has its share, and every partition has a backup again.{}\n",
               mark(is_whole()));
  }

  void visit_all() {
    fmt::print(
        "\n3. A whole-map processor adds 100 to each city in Ontario, where that city lies.\n");
    const std::map<std::string, city> before{{"Markham", {"Markham", "Ontario", 30'000}},
                                             {"Ottawa", {"Ottawa", "Ontario", 1'000'000}},
                                             {"Victoria", {"Victoria", "British Columbia", 92'000}},
                                             {"Windsor", {"Windsor", "Ontario", 230'000}}};
    for (const auto& [name, known] : before)
      cities_.put_if_absent(name, known);
    const auto grown = cities_.execute_on_entries(
        grow{100}, [](const std::string&, const city& c) { return c.province == "Ontario"; });
    for (const auto& [name, known] : before) {
      const auto now = cities_.get(name).value_or(city{}).population;
      const bool is_chosen = known.province == "Ontario";
      fmt::print("   {:<8} on {}: {:>7} -> {:>7}{}{}\n", name,
                 to_string(cities_.holders_of(name).front()), known.population, now,
                 is_chosen ? "" : " (the predicate left it out)",
                 mark(grown.contains(name) == is_chosen &&
                      now == known.population + (is_chosen ? 100 : 0)));
    }
  }

  void run_job() {
    fmt::print(
        "\n4. A job. The coordinator runs its meta-supplier, and sends each member a supplier,\n"
        "   which makes two processors there. Each processor reports:\n");
    dag graph;
    const auto greet = graph.vertex("greet", greeters_by_member{}).local_parallelism(2);
    const auto members = cluster_.node().members();
    const auto greetings = cluster_.node().submit(graph).collect(greet);
    for (std::size_t expected = 0; const auto& g : greetings) {
      fmt::print("   {}, index {} there and {} in all, process {}, {} partitions{}\n",
                 to_string(members.at(g.member)), g.local_index, g.global_index, g.process,
                 g.partitions,
                 mark(g.global_index == expected && g.member == expected / 2 &&
                      g.process == cluster_.pid_of(members.at(g.member))));
      ++expected;
    }
    fmt::print("   That is {} processors.{}\n", greetings.size(), mark(greetings.size() == 6));
  }

  trio cluster_;
  map<std::string, city> cities_ = cluster_.node().map<std::string, city>("cities", {.backups = 1});
  bool is_right_ = true;
};

} // namespace

bool run_tour() {
  return tour{}.run();
}

} // namespace partita::apps
