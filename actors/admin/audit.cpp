#include "partita/actors/admin/audit.hpp"

#include "partita/actors/calls/map_core.hpp"
#include "partita/actors/calls/map_state.hpp"

namespace partita::detail {
namespace {

struct slice_sums {
  /// One for each copy.
  std::vector<wire::checksum> sums;
  cursor next = 0;
};

slice_sums ask_copies(const map_core& map, partition_id partition, cursor from) {
  // A call that has been sent again is answered from the primary's record, without the backups.
  for (int attempts = 0; attempts < 16; ++attempts) {
    const auto answered = std::make_shared<promised<slice>>();
    answered->home = map.bulk_executor();
    map.submit({std::nullopt,
                partition,
                wire::shape::checksum,
                nullptr,
                from,
                {},
                [answered](std::optional<error> failure, slice got) {
                  answered->value = std::move(got);
                  answered->complete(std::move(failure));
                }});
    const auto got = answered->take();
    slice_sums made{{}, got.next};
    for (iarchive in{got.bytes}; !in.at_end();)
      made.sums.push_back(in.read<wire::checksum>());
    const auto cluster = map.state().cluster.get();
    if (made.sums.size() ==
        cluster->find({partition, map.state().definition.family()})->members.size())
      return made;
  }
  throw error{errc::member_lost, "the copies keep changing; wait until the cluster has settled"};
}

void compare_partition(const map_core& map, partition_id partition, copies_report& report) {
  bool differs = false;
  for (cursor from = 0; from != end_of_work;) {
    const auto [sums, next] = ask_copies(map, partition, from);
    report.entries += sums.front().entries;
    report.compared += sums.size() > 1 ? sums.front().entries : 0;
    differs |= std::ranges::count(sums, sums.front()) != std::ssize(sums);
    from = next;
  }
  if (differs)
    report.differing.push_back(partition);
}

} // namespace

copies_report compare_copies(const map_core& map) {
  map.check(manner::blocking);
  copies_report report;
  for (partition_id partition = 0; partition < map.partitions(); ++partition) {
    try {
      compare_partition(map, partition, report);
    } catch (const error& failure) {
      if (failure.code() != errc::partition_lost)
        throw;
      report.lost.push_back(partition);
    }
  }
  return report;
}

} // namespace partita::detail
