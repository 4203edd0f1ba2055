#include "demos.hpp"
#include "trio.hpp"

#include <CLI/CLI.hpp>

int main(int argc, char** argv) try {
  using namespace partita::apps;
  CLI::App app{"Partita on three processes. With no subcommand, a tour.", "./run demo"};

  std::vector<std::string> paths;
  bool all = false;
  auto* words = app.add_subcommand("words", "Count words, and print COUNT<TAB>WORD lines");
  words->add_flag("--all", all, "Print every word, not the top 20");
  words->add_option("PATH", paths, "Files, and folders to search")->required();

  bool (*demo)() = run_tour;
  const auto add_service = [&](const char* name, const char* about, bool (*run)()) {
    app.add_subcommand(name, about)->callback([&demo, run] { demo = run; });
  };
  add_service("rate-limiter", "Token buckets that several actors share", run_rate_limiter);
  add_service("inventory", "Stock with holds that expire", run_inventory);
  add_service("positions", "Trade positions with live totals", run_positions);
  add_service("fraud", "A streaming job that flags bursts of payments", run_fraud);

  std::size_t index = 0;
  std::vector<std::string> seeds;
  auto* member = app.add_subcommand("member")->group(""); // how a demo starts its other processes
  member->add_option("INDEX", index)->required();
  member->add_option("SEED", seeds)->required();

  app.require_subcommand(0, 1);
  CLI11_PARSE(app, argc, argv);
  if (*member)
    trio::serve(index, seeds);
  else if (*words)
    run_words(paths, all);
  else if (!demo())
    return 1;
  if (std::fflush(stdout) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot write the output"};
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "partita: " << failure.what() << '\n';
  return 1;
}
