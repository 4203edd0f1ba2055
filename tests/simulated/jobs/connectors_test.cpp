// Sources and sinks, and what a restart does to them.

#include "../../support/scratch_folder.hpp"
#include "../support.hpp"

#include <partita/json.hpp>

#include <filesystem>
#include <random>

namespace test {
namespace {

namespace fs = std::filesystem;
namespace sources = partita::sources;
namespace sinks = partita::sinks;
using lines = std::vector<std::string>;

template <class T>
auto read_all(harness::cluster& sim, const partita::source<T>& from, auto convert) {
  partita::pipeline p;
  const auto sink = p.read(from).map(convert).write(sinks::submitter{});
  return sim.client().submit(p).collect(sink);
}

lines read_lines(harness::cluster& sim, const partita::file_paths& where,
                 partita::file_options options = {}) {
  return read_all(sim, sources::lines(where, options), std::identity{});
}

struct deposit {
  void operator()(counter& e, number amount) const {
    if (amount < 0)
      throw std::range_error{"a negative deposit"};
    add{amount}(e);
  }
};

partita::pipeline deposits(number first, number end) {
  partita::pipeline p;
  p.read(sources::range(first, end))
      .write(sinks::entry_processor<std::string, number>(
          "counters", [](number n) { return fmt::format("key-{}", n % 3); }, deposit{}));
  return p;
}

TEST_CASE("each line is read once and in order, wherever the files are cut") {
  const scratch_folder folder;
  harness::cluster sim;
  std::mt19937 random{1};
  for (int round = 0; round < 40; ++round) {
    INFO("round " << round);
    lines expected;
    for (const auto* name : {"a", "b"}) {
      std::string text = random() % 2 == 0 ? "\xef\xbb\xbf" : "";
      const std::string ending = std::array{"\n", "\r\n", "\r"}.at(random() % 3);
      for (auto count = random() % 8; count != 0; --count)
        text += expected.emplace_back(random() % (round % 8 == 0 ? 400'000 : 4), *name) + ending;
      if (random() % 2 == 0)
        text += expected.emplace_back("no end");
      folder.write(name, text);
    }
    REQUIRE((read_lines(sim, folder.path) == expected));
  }
}

TEST_CASE("each member reads its own files, if they are not shared, and the job cannot restart") {
  const scratch_folder folder;
  harness::cluster sim;
  const auto path = folder.write("a", "1\n2\n");
  CHECK(read_lines(sim, path, {.per_member = true}) == lines{"1", "2", "1", "2", "1", "2"});
  const auto start = sim.hold_next({.kind = "start_job", .to = 1});
  sim.after(100ms).then([&] { sim.kill(1); });
  check_error(error_of([&] { return read_lines(sim, path, {.per_member = true}); }),
              errc::member_lost, {"cannot restart", "\"lines\""});
}

TEST_CASE("a file that cannot be read, and a line that a stage refuses, are named") {
  const scratch_folder folder;
  harness::cluster sim;
  check_error(error_of([&] { return read_lines(sim, folder.path / "absent"); }), errc::bad_input,
              {"absent", "No such file"});
  check_error(error_of([&] { return read_lines(sim, folder.write("wide", "\xff\xfex")); }),
              errc::bad_input, {"wide", "UTF-16"});
  std::string text;
  for (int line = 1; line <= 1000; ++line)
    text += line == 777 ? "seven\r\n" : "7\r\n";
  check_error(error_of([&] {
                return read_all(sim, sources::lines(folder.write("numbers", text)),
                                [](const std::string& line) { return std::stoi(line); });
              }),
              errc::bad_input, {"numbers\", line 777", "stoi", "\"map\""});
}

TEST_CASE("CSV gives its fields by name, and a bad record names its line") {
  const scratch_folder folder;
  harness::cluster sim;
  using row = std::pair<std::string, std::optional<double>>;
  const auto read = [&](std::string_view text, const partita::csv_options& options = {}) {
    return read_all(sim, sources::csv(folder.write("a.csv", text), options),
                    [](const partita::csv_row& r) {
                      return row{r.get("name"), r.get<std::optional<double>>("price")};
                    });
  };
  CHECK(read("\xef\xbb\xbfprice,name\r\n1.5,\"a,\"\"b\"\"\r\n\r\nc\"\r\n\r\n,\r\n, d") ==
        std::vector<row>{{"a,\"b\"\n\nc", 1.5}, {"d", std::nullopt}});
  CHECK(read("Name;PRICE\na;+2\n", {.delimiter = ';'}) == std::vector<row>{{"a", 2}});
  for (const auto& [text, line, cause] : std::initializer_list<std::array<std::string, 3>>{
           {"name,price\na,1\nb,\"1,5\"\n", "line 3", R"("price" has "1,5")"},
           {"name,price\na,1,2\n", "line 2", "fields is 3"},
           {"name,price\na\"b,1\n", "line 2", "quote"},
           {"name,price\n\"a,1\nb,2\n", "line 3", "never closed"},
           {"name;price\na;1\n", "line 2", "delimiter"}})
    check_error(error_of([&, &text = text] { return read(text); }), errc::bad_input,
                {"a.csv", line, cause});
}

TEST_CASE("JSON Lines gives its values, and a bad record names its line") {
  const scratch_folder folder;
  harness::cluster sim;
  const auto read = [&](const std::string& text) {
    return read_all(sim, sources::json_lines<std::vector<int>>(folder.write("a.jsonl", text)),
                    [](const std::vector<int>& all) { return all.size(); });
  };
  CHECK(read("[1]\r\n\r\n[1, 2]") == std::vector<std::size_t>{1, 2});
  check_error(error_of([&] { return read("[1]\n[1,\n"); }), errc::bad_input, {"a.jsonl\", line 2"});
  check_error(error_of([&] { return read("[1]\n\n\"x\"\n"); }), errc::bad_input,
              {"line 3", "must be array"});
  check_error(error_of([&] { return read(std::string(100'000, '[')); }), errc::too_large,
              {"line 1", "nested"});
}

TEST_CASE("a map is read with each entry once while its partitions move") {
  harness::cluster sim{{.seed = GENERATE(0U, 1U), .settings = {.partitions = 4}}};
  const auto map = open(sim, 0);
  map.execute_on_keys(keys(40'000), add{1});
  partita::pipeline p;
  const auto sink = p.read(sources::map<std::string, number>("counters"))
                        .map(partita::field<&std::pair<std::string, number>::first>)
                        .write(sinks::submitter{});
  const auto first_items = sim.hold_next({.kind = "batch"});
  const auto job = sim.client().submit(p);
  first_items.wait();
  const auto newcomer = sim.add();
  sim.settle();
  REQUIRE(key_held_by(map, {newcomer}).starts_with("key"));
  REQUIRE_FALSE(job.finished().ready());
  first_items.release();
  const auto found = job.collect(sink);
  CHECK(found.size() == 40'000);
  CHECK(std::set(found.begin(), found.end()).size() == 40'000);
  CHECK(job.report().restarts == 0);
}

TEST_CASE("the sinks show one run, whichever member dies at whichever step") {
  const std::string step = GENERATE("deploy_job", "start_job", "batch", "job_closed", "the commit");
  const std::size_t victim = GENERATE(0U, 1U);
  INFO("member " << victim << " dies at " << step);
  const scratch_folder folder;
  harness::cluster sim{{.settings = {.partitions = 7}}};
  const auto counts = sim.client().map<std::string, number>("counters");
  auto p = deposits(0, 1000);
  const auto sum = p.read(sources::range(1, 1'000'001)).aggregate(partita::aggregates::summing{});
  const auto sent = sum.write(sinks::submitter{});
  sum.write(sinks::files(folder.path));
  sum.map([](number total) { return std::pair{std::string_view{"sum"}, total}; })
      .write(sinks::map<std::string, number>("counters"));

  const auto job = sim.client().submit(p);
  if (step == "the commit") {
    sim.hold_next({.kind = "job_closed"}).wait();
    sim.heal();
  }
  sim.hold_next({.kind = step == "the commit" ? "start_job" : step}).wait();
  sim.kill(victim);
  sim.heal();

  CHECK(job.collect(sent) == std::vector<number>{500'000'500'000});
  CHECK(job.report().restarts == (step == "the commit" ? 0U : 1U));
  CHECK(counts.get("sum") == 500'000'500'000);
  CHECK(counts.get("key-0").value() + counts.get("key-1").value() + counts.get("key-2").value() ==
        499'500);
  CHECK(std::distance(fs::directory_iterator{folder.path}, {}) == 1);
  CHECK(read_lines(sim, folder.path) == lines{"500000500000"});
  CHECK(sim.check_copies());
  CHECK(sim.staged_writes() == 0);
}

TEST_CASE("a job that fails or is cancelled leaves nothing in its sinks") {
  const scratch_folder folder;
  harness::cluster sim;
  auto p = deposits(0, 1000);
  p.read(sources::range(0, 10)).write(sinks::files(folder.path));
  p.read(sources::build(
             "late", [](const partita::processor_context&) { return 0; },
             [](int& turns, partita::outbox<int>&) {
               return ++turns < 2000 ? false : throw std::runtime_error{"too late"};
             }))
      .write(sinks::submitter{});
  const auto job = sim.node(1).submit(p);
  sim.run_until([&] { return sim.staged_writes() != 0; });
  const bool cancels = GENERATE(false, true);
  CHECK((cancels && job.cancel()) == cancels);
  check_error(error_of([&] { job.join(); }), cancels ? errc::cancelled : errc::job_failed);
  CHECK(job.status() == (cancels ? partita::job_status::cancelled : partita::job_status::failed));
  CHECK(open(sim, 0).size() == 0);
  CHECK(fs::is_empty(folder.path));
  CHECK(sim.staged_writes() == 0);
}

TEST_CASE("an entry processor that throws in a sink fails the job, and the copies agree") {
  harness::cluster sim;
  check_error(error_of([&] { sim.node(0).submit(deposits(-1, 100)).join(); }),
              errc::processor_failed, {"\"entry_processor\"", "a negative deposit"});
  CHECK(open(sim, 0).get("key-0") == 1683);
  CHECK(sim.check_copies());
  CHECK(sim.staged_writes() == 0);
}

TEST_CASE("a sink's chunk that takes several slices, or that backups cannot repeat, applies once") {
  struct inflate {
    void operator()(partita::entry<number, std::string>& e, number /*item*/) const {
      static std::atomic<std::size_t> runs;
      e.set((e.exists() ? e.value() : std::string(300'000, ' ')) + static_cast<char>(++runs));
    }
  };
  harness::cluster sim{{.settings = {.partitions = 1}}};
  partita::pipeline p;
  p.read(sources::range(0, 200))
      .write(sinks::entry_processor<number, std::string>(
          "large", [](number n) { return n % 20; }, inflate{}));
  sim.node(0).submit(p).join();
  const auto sizes = sim.node(0).map<number, std::string>("large").execute_on_entries(
      [](const partita::entry<number, std::string>& e) { return e.value().size(); });
  CHECK(std::ranges::count(sizes, 300'010U, [](const auto& each) { return each.second.value(); }) ==
        20);
  CHECK(sim.check_copies());
}

TEST_CASE("files are not written among others, and no item is parted") {
  const scratch_folder folder;
  harness::cluster sim;
  const auto write = [&](const std::string& text) {
    partita::pipeline p;
    p.read(sources::items<std::pair<std::string, int>>({{text, 1}}))
        .write(sinks::files(folder.path));
    sim.node(0).submit(p).join();
  };
  check_error(error_of([&] { write("a\tb"); }), errc::invalid_argument, {"a\\tb"});
  write("a");
  check_error(error_of([&] { write("b"); }), errc::invalid_argument, {"not empty"});
  CHECK(read_lines(sim, folder.path) == lines{"a\t1"});
}

TEST_CASE("two jobs never both write one folder") {
  const scratch_folder folder;
  harness::cluster sim;
  partita::pipeline p;
  p.read(sources::range(0, 10)).write(sinks::files(folder.path));
  const auto start = sim.hold_next({.kind = "start_job"});
  const auto first = sim.client().submit(p);
  start.wait();
  const auto second = sim.client().submit(p);
  start.release();
  check_error(error_of([&] { second.join(); }), errc::invalid_argument, {"folder"});
  first.join();
  CHECK(read_lines(sim, folder.path).size() == 10);
}

TEST_CASE("a map that nobody has opened is not read as an empty one") {
  harness::cluster sim;
  check_error(error_of([&] {
                return read_all(sim, sources::map<std::string, number>("typo"), std::identity{});
              }),
              errc::invalid_argument, {"no map \"typo\""});
}

TEST_CASE("a sink of one's own is told which run counts") {
  static std::map<std::uint64_t, number> written;
  static std::optional<std::uint64_t> committed;
  struct publisher {
    static void init(const partita::processor_context& at) { committed = at.committed_run(); }
    void complete() {}
  };
  harness::cluster sim;
  partita::pipeline p;
  p.read(sources::range(0, 100))
      .write(sinks::build(
                 "own",
                 [](const partita::processor_context& at) { return std::pair{at.run(), number{}}; },
                 [](auto& state, number item) { state.second += item; },
                 [](const auto& state) { written[state.first] += state.second; })
                 .settled_by(partita::meta_supplier::random_member(publisher{})));
  const auto start = sim.hold_next({.kind = "start_job", .to = 2});
  const auto job = sim.client().submit(p);
  start.wait();
  sim.kill(2);
  job.join();
  CHECK(committed == 2);
  CHECK(written.at(2) == 4950);
}

TEST_CASE("the wait for a job ends when the majority is lost, and the job goes on after recovery") {
  harness::cluster sim{{.members = 2}};
  const auto start = sim.hold_next({.kind = "start_job"});
  const auto job = sim.node(0).submit(deposits(0, 10));
  start.wait();
  sim.kill(1);
  check_error(error_of([&] { job.join(); }), errc::member_lost, {"majority"});
  sim.node(0).recover_majority();
  sim.node(0).find_job(job.id()).join();
  CHECK(open(sim, 0).get("key-0") == 18);
}

TEST_CASE("jobs are listed in the order of their submission") {
  harness::cluster sim{{.members = 3}};
  std::vector<partita::job_id> submitted;
  while (submitted.size() < 20) {
    submitted.push_back(sim.node(submitted.size() % 3).submit(deposits(0, 1)).id());
    sim.advance(1ms);
  }
  CHECK(std::ranges::equal(sim.client().jobs(), submitted, {}, &partita::job_report::id));
}

TEST_CASE("jobs are listed while the records of others are lost") {
  harness::cluster sim{{.members = 3}};
  constexpr std::size_t jobs = 12;
  for (std::size_t i = 0; i < jobs; ++i)
    sim.node(0).submit(deposits(0, 1)).join();
  sim.kill(1);
  sim.kill(2);
  sim.advance(1s);
  sim.node(0).recover_majority();
  sim.settle();
  REQUIRE(sim.node(0).health().lost_partitions != 0);
  const auto listed = sim.node(0).jobs().size();
  CHECK((listed > 0 && listed < jobs));
}

TEST_CASE("the cluster keeps the reports of the latest jobs") {
  harness::cluster sim{{.members = 1}};
  const auto first = sim.node(0).submit(partita::dag{}).id();
  for (std::size_t count = 0; count < partita::limits::job_history + 10; ++count)
    sim.node(0).submit(partita::dag{}).join();
  CHECK(sim.node(0).jobs().size() == partita::limits::job_history);
  check_error(error_of([&] { sim.node(0).find_job(first).join(); }), errc::no_entry,
              {to_string(first)});
}

} // namespace
} // namespace test
