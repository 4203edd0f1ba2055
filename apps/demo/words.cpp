#include "../support/words.hpp"

#include "demos.hpp"
#include "trio.hpp"

#include <unistd.h>

#include <future>

namespace partita::apps {
namespace {

constexpr std::string_view map_name = "words";

/// A word is a key, and a key has its length in front.
void check_length(std::string_view word) {
  constexpr std::size_t longest = limits::key_bytes - 3;
  if (word.size() > longest)
    throw error{errc::too_large, fmt::format("it has a word of more than {} bytes", longest)};
}

pipeline word_count(const std::vector<std::string>& paths) {
  pipeline p;
  p.read(sources::lines(paths))
      .flat_map(split_words{})
      .named("words")
      .peek([](std::string_view word) { check_length(word); })
      .group_by(std::identity{})
      .aggregate(aggregates::counting{})
      .write(sinks::map<std::string, std::int64_t>(std::string{map_name}));
  return p;
}

/// Keeps one line of the terminal up to date until the job is over.
void show_progress(const job& counting) {
  const auto over = std::make_shared<std::promise<void>>();
  counting.finished().then([over](const result<void>&) { over->set_value(); });
  for (const auto wait = over->get_future();
       wait.wait_for(std::chrono::milliseconds{50}) == std::future_status::timeout;) {
    const auto report = counting.report();
    fmt::print(stderr, "\r{}: {} lines, {} words, {} different\033[K", to_string(report.status),
               report.vertex("lines").emitted, report.vertex("words").emitted,
               report.vertex("aggregate").emitted);
  }
  fmt::print(stderr, "\r\033[K");
}

} // namespace

void run_words(const std::vector<std::string>& paths, bool all) {
  constexpr std::size_t top = 20;
  const trio cluster;
  const auto counting = cluster.node().submit(word_count(paths), {.name = "word count"});
  if (isatty(STDERR_FILENO) != 0)
    show_progress(counting);
  counting.join();

  const auto counts = cluster.node().map<std::string, std::int64_t>(map_name).execute_on_entries(
      [](const entry<std::string, std::int64_t>& e) { return e.value(); });
  std::vector<std::pair<std::int64_t, std::string_view>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [word, count] : counts)
    ranked.emplace_back(-count.value(), word);
  std::ranges::sort(ranked);
  for (const auto& [negated, word] : ranked | std::views::take(all ? ranked.size() : top))
    fmt::print("{}\t{}\n", -negated, word);
}

} // namespace partita::apps
