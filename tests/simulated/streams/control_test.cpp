// What a job's handle says and does when its calls race, or when it cannot know how the job stands.

#include "support.hpp"

namespace test {
namespace {

TEST_CASE("a job is resumed while it is still being suspended") {
  harness::cluster sim{few_partitions(GENERATE(range<std::uint64_t>(0, 5)))};
  const auto job = sim.client().submit(generated_deposits(1000));
  sim.advance(100ms);
  const auto suspended = job.suspend_async();
  CHECK(job.resume());
  CHECK(suspended.get());
  CHECK(job.report().suspensions == 1);
  CHECK(job.resume());
  job.join();
  CHECK(total_of(balances(sim)) == 1000);
}

TEST_CASE("a batch job is neither suspended nor resumed") {
  harness::cluster sim{few_partitions()};
  const auto job = sim.client().submit(partita::dag{});
  check_error(error_of([&] { job.suspend(); }), errc::invalid_argument, {"streaming"});
  check_error(error_of([&] { job.resume(); }), errc::invalid_argument, {"streaming"});
}

TEST_CASE("a job that has never been has no status") {
  harness::cluster sim{few_partitions()};
  const auto job = sim.client().find_job(partita::job_id{5});
  check_error(error_of([&] { job.join(); }), errc::no_entry, {"the records of jobs"});
  check_error(error_of([&] { job.status(); }), errc::no_entry);
  check_error(error_of([&] { job.cancel(); }), errc::no_entry);
}

TEST_CASE("a handle steers its job again after its node was long cut off") {
  harness::cluster sim{few_partitions()};
  const auto job = sim.node(2).submit(generated_deposits(1000, 10));
  sim.split({2}, {0, 1});
  sim.advance(15s);
  check_error(error_of([&] { job.join(); }), errc::member_lost, {"find_job"});
  sim.heal();
  sim.advance(5s);
  CHECK(job.suspend());
  CHECK(job.status() == job_status::suspended);
  CHECK(job.cancel());
}

TEST_CASE("the wait for a suspended job fails while its record is lost, and its handle lives on") {
  harness::cluster sim{{.members = 5, .settings = {.partitions = 12}}};
  const auto table = sim.client().table();
  std::vector<std::size_t> holders;
  std::vector<std::size_t> others;
  std::optional<partita::job> found;
  while (!found || holders.front() == 0) { // the coordinator is to stay
    if (found)
      found->cancel();
    found = sim.client().submit(generated_deposits(1000));
    holders = others = {};
    const auto record = table.holders_of(table.partition_of(found->id()));
    for (std::size_t member = 0; member < 5; ++member)
      (std::ranges::contains(record, sim.node(member).self()) ? holders : others).push_back(member);
  }
  const auto job = *found;
  REQUIRE(job.suspend());
  sim.split(holders, others);
  sim.advance(6s);
  REQUIRE(job.finished().ready());
  check_error(error_of([&] { job.join(); }), errc::partition_lost);
  sim.heal();
  sim.advance(10s);
  CHECK(job.status() == job_status::suspended);
  CHECK(job.cancel());
  check_error(error_of([&] { sim.client().find_job(job.id()).join(); }), errc::cancelled);
}

} // namespace
} // namespace test
