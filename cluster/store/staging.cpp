#include "partita/cluster/store/staging.hpp"

namespace partita::detail {
namespace {

/// As the `next` of a slice: its chunk is done, and there are more.
constexpr cursor next_chunk = end_of_work - 1;

void note(position place, execution& run) {
  run.note(staging::id, place);
  run.digest += dice{~std::uint64_t{place}}.roll();
}

bool is_due(const wire::staging_tag& chunk, const wire::staging_tag& wanted) {
  return chunk.sink == wanted.sink && chunk.snapshot.run == wanted.snapshot.run &&
         chunk.snapshot <= wanted.snapshot;
}

bool is_spent(const wire::staging_tag& chunk, const wire::staging_tag& wanted) {
  return chunk.sink == wanted.sink && chunk.snapshot < wanted.spent_before;
}

} // namespace

void staging::add(std::string_view body, execution& run) {
  iarchive in{body};
  const auto tag = in.read<wire::staging_tag>();
  const auto last = records.empty() ? 0 : records.rbegin()->first;
  if (last == std::numeric_limits<position>::max())
    throw error{errc::overloaded, "the partition has no room for a job's output"};
  records.emplace(last + 1, staged_chunk{tag, 0, std::nullopt, std::string{in.rest()}});
  note(last + 1, run);
  if (tag.spent_before != wire::snapshot_id{})
    std::erase_if(records, [&](const auto& each) {
      return is_spent(each.second.tag, tag) && (note(each.first, run), true);
    });
}

void staging::recall(const wire::work& work, execution& run) const {
  const auto wanted = from_bytes<wire::staging_tag>(work.body.bytes);
  for (auto at = records.lower_bound(static_cast<position>(work.from)); at != records.end(); ++at) {
    const auto& tag = at->second.tag;
    if (tag.sink == wanted.sink && tag.snapshot == wanted.snapshot && tag.reader == wanted.reader &&
        !run.ends_before(at->first, 0))
      run.result.append(at->second.body);
  }
}

void staging::settle(const wire::work& work, execution& run,
                     const std::function<void(const wire::work&)>& apply) {
  const auto wanted = from_bytes<wire::staging_tag>(work.body.bytes);
  std::vector<position> spent;
  std::vector<position> due;
  for (const auto& [place, each] : records)
    if (is_due(each.tag, wanted) ? due.size() < 2 : is_spent(each.tag, wanted))
      (is_due(each.tag, wanted) ? due : spent).push_back(place);
  for (const auto place : spent)
    note(place, run);

  auto* oldest = due.empty() ? nullptr : &records.at(due.front());
  auto rest = end_of_work;
  if (oldest != nullptr && oldest->failure && wanted.is_lenient == 0) {
    run.failure = std::exchange(oldest, nullptr)->failure;
  } else if (oldest != nullptr) {
    note(due.front(), run);
    rest = run_slice(*oldest, work, run, apply);
  }
  if (run.is_backup && run.digest != run.expected_digest)
    return;
  if (run.is_backup || wanted.is_lenient != 0)
    run.failure.reset();

  if (oldest != nullptr && (run.failure || rest < next_chunk)) {
    oldest->from = rest;
    oldest->failure = run.failure;
    run.must_ship |= run.failure.has_value();
  } else if (oldest != nullptr) {
    spent.push_back(due.front());
    run.next = due.size() > 1 ? next_chunk : end_of_work;
  }
  for (const auto place : spent)
    records.erase(place);
}

cursor staging::run_slice(const staged_chunk& oldest, wire::work work, execution& run,
                          const std::function<void(const wire::work&)>& apply) {
  work.from = oldest.from;
  work.body = {oldest.body};
  try {
    apply(work);
  } catch (...) {
    run.failure = current_error(errc::serialization_failed);
  }
  return run.next;
}

} // namespace partita::detail
