#include "windows.hpp"

#include <thread>

namespace partita::apps {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t auctions = 10'000;
constexpr std::chrono::seconds length{10};
constexpr std::chrono::milliseconds slide{100};

struct bid {
  std::int64_t auction;
  std::int64_t price;
  timestamp time;
};

struct nth_bid {
  timestamp start;
  std::uint64_t nanoseconds_apart = 0;

  bid operator()(std::uint64_t n) const {
    return {static_cast<std::int64_t>(n * 7919 % auctions), static_cast<std::int64_t>(n % 1000),
            start + std::chrono::nanoseconds{n * nanoseconds_apart}};
  }
  void serialize(auto& ar, unsigned) { ar & start & nanoseconds_apart; }
};

using bids_for_auction = keyed_window_result<std::int64_t, std::int64_t>;

pipeline query_5(timestamp start, std::uint64_t per_second, bool is_paced) {
  pipeline p;
  p.read(sources::generator(
             nth_bid{start, 1'000'000'000 / per_second},
             {.per_second = is_paced ? static_cast<double>(per_second) : 0, .start = start}))
      .timestamps(field<&bid::time>)
      .group_by(field<&bid::auction>)
      .window(windows::sliding{length, slide})
      .aggregate(aggregates::counting{})
      .window(windows::tumbling(slide))
      .aggregate(aggregates::top{1, field<&bids_for_auction::result>})
      .map([](const window_result<std::vector<bids_for_auction>>& hottest) {
        return std::pair{hottest.end.time_since_epoch() / slide,
                         window_note{hottest.end, std::chrono::system_clock::now(),
                                     hottest.result.at(0).result}};
      })
      .write(sinks::map<std::int64_t, window_note>("windows"));
  return p;
}

} // namespace

hot_auctions::hot_auctions(const node& member, std::uint64_t per_second, bool is_paced)
    : per_second_(per_second),
      start_(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now())),
      notes_(member.map<std::int64_t, window_note>("windows")),
      job_((notes_.clear(), member.submit(query_5(start_, per_second, is_paced)))),
      seen_(start_ + length) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only an empty future throws
hot_auctions::~hot_auctions() {
  job_.cancel_async();
  while (!job_.finished().ready())
    std::this_thread::sleep_for(1ms);
}

std::vector<window_note> hot_auctions::watch(clock::duration span) {
  std::vector<window_note> found;
  while (found.size() < 2 || found.back().made - found.front().made < span) {
    std::this_thread::sleep_for(250ms);
    if (job_.finished().ready())
      job_.join();
    while (const auto next = notes_.get_and_remove((seen_ + slide).time_since_epoch() / slide)) {
      if (std::cmp_not_equal(next->bids, per_second_ * length.count() / auctions))
        throw std::runtime_error{"a window has the wrong count"};
      seen_ = found.emplace_back(*next).end;
    }
  }
  return found;
}

} // namespace partita::apps
