// The code that the pages on jobs, pipelines and graphs quote. It takes a folder to write in.

#include <partita/partita.hpp>

#include <filesystem>
#include <source_location>

namespace {

struct split_words {
  void operator()(std::string_view line, auto& emit) const {
    for (const auto word : std::views::split(line, ' '))
      emit(std::string_view{word.begin(), word.end()});
  }
};

struct sale {
  std::string shop;
  double amount = 0;
};

struct longest_name {
  static std::string start() { return {}; }
  static void add(std::string& longest, const sale& item) { combine(longest, item.shop); }
  static void combine(std::string& longest, const std::string& other) {
    if (other.size() > longest.size())
      longest = other;
  }
  static std::size_t finish(const std::string& longest) { return longest.size(); }
};

struct doubler {
  static void process(int item, partita::outbox<int>& out) { out.push(2 * item); }
};

struct counter {
  int next = 0;
  bool complete(partita::outbox<int>& out) {
    while (next < 1000 && !out.full())
      out.push(next++);
    return next == 1000;
  }
  void serialize(auto&, unsigned) {}
};

void expect(bool holds, std::source_location at = std::source_location::current()) {
  if (!holds)
    throw std::runtime_error{fmt::format("line {} does not hold", at.line())};
}

void count_words(const partita::node& node, const std::string& books) {
  partita::pipeline p;
  p.read(partita::sources::lines(books))
      .flat_map(split_words{})
      .group_by(std::identity{})
      .aggregate(partita::aggregates::counting{})
      .write(partita::sinks::map<std::string, std::int64_t>("counts"));
  node.submit(p).join();
  expect(node.map<std::string, std::int64_t>("counts").get("be") == 2);
}

void sum_sales(const partita::node& node, const std::string& path) {
  partita::pipeline p;
  const auto sales = p.read(partita::sources::csv(path)).map([](const partita::csv_row& row) {
    return sale{row.get<std::string>("shop"), row.get<double>("amount")};
  });
  const auto best = sales.group_by(partita::field<&sale::shop>)
                        .aggregate(partita::aggregates::summing{partita::field<&sale::amount>})
                        .sort([](const auto& a, const auto& b) { return a.second > b.second; })
                        .write(partita::sinks::submitter{});
  const std::vector<std::pair<std::string, double>> totals = node.submit(p).collect(best);
  expect(totals == decltype(totals){{"north", 4}, {"east", 3}});

  const auto longest = sales.aggregate(longest_name{}).write(partita::sinks::submitter{});
  expect(node.submit(p).collect(longest).at(0) == 5);
}

void count_down(const partita::node& node) {
  const auto countdown = partita::sources::build(
      "countdown", [](const partita::processor_context&) { return 3; },
      [](int& left, partita::outbox<int>& out) {
        out.push(left);
        return --left == 0;
      });
  const auto printer = partita::sinks::build(
      "printer", [](const partita::processor_context& at) { return to_string(at.member()); },
      [](const std::string& member, int item) { fmt::print("{} has {}\n", member, item); });
  partita::pipeline p;
  p.read(countdown).write(printer);

  const partita::job job = node.submit(p, {.name = "countdown", .restarts = 3});
  job.join();
  for (const auto& [name, received, emitted] : job.report().vertices)
    fmt::print("{}: {} in, {} out\n", name, received, emitted);
  expect(job.report().vertex("printer").received == 3);
}

void double_numbers(const partita::node& node) {
  partita::dag dag;
  const auto numbers = dag.vertex("numbers", partita::meta_supplier::random_member(counter{}));
  const auto doubled = dag.vertex("doubled", partita::meta_supplier::of(doubler{}));
  dag.edge(numbers, doubled).partitioned([](int n) { return n % 10; }).distributed();
  const std::vector<int> evens = node.submit(dag).collect(doubled);
  expect(evens.size() == 1000);
}

} // namespace

int main(int argc, char** argv) try {
  const std::filesystem::path folder{argc > 1 ? argv[1] : "."};
  std::ofstream{folder / "book.txt"} << "to be or\nnot to be\n";
  std::ofstream{folder / "sales.csv"} << "shop,amount\nnorth,1.5\neast,3\nnorth,2.5\n";
  const partita::node node;
  count_words(node, folder / "book.txt");
  sum_sales(node, folder / "sales.csv");
  count_down(node);
  double_numbers(node);
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
