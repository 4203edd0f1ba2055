#include "partita/cluster/store/staging.hpp"

namespace partita::detail {
namespace {

/// As the `next` of a slice: its chunk is done, and there are more.
constexpr cursor next_chunk = end_of_work - 1;

void note(position place, execution& run) {
  run.restaged.push_back(place);
  run.digest += dice{~std::uint64_t{place}}.roll();
}

} // namespace

std::unique_ptr<store_type> staging::describe() {
  return std::make_unique<store_type>(
      "staging", parts_of<position, std::string>(),
      [](iarchive&) -> std::unique_ptr<store> { return std::make_unique<staging>(); });
}

void staging::add(std::string_view body, execution& run) {
  iarchive in{body};
  const auto tag = in.read<wire::staging_tag>();
  const auto last = chunks_.empty() ? 0 : chunks_.rbegin()->first;
  if (last == std::numeric_limits<position>::max())
    throw error{errc::overloaded, "the partition has no room for a job's output"};
  chunks_.emplace(last + 1, chunk{tag, 0, std::nullopt, std::string{in.rest()}});
  note(last + 1, run);
}

void staging::settle(const wire::work& work, execution& run,
                     const std::function<void(const wire::work&)>& apply) {
  const auto wanted = from_bytes<wire::staging_tag>(work.body.bytes);
  std::vector<position> spent;
  std::vector<position> due;
  for (const auto& [place, each] : chunks_)
    if (each.tag.sink == wanted.sink && (each.tag.run != wanted.run || due.size() < 2))
      (each.tag.run == wanted.run ? due : spent).push_back(place);
  for (const auto place : spent)
    note(place, run);

  auto* oldest = due.empty() ? nullptr : &chunks_.at(due.front());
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
    run.is_torn |= run.failure.has_value();
  } else if (oldest != nullptr) {
    spent.push_back(due.front());
    run.next = due.size() > 1 ? next_chunk : end_of_work;
  }
  for (const auto place : spent)
    chunks_.erase(place);
}

cursor staging::run_slice(const chunk& oldest, wire::work work, execution& run,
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

void staging::execute(const wire::work& /*work*/, const processor_type& /*type*/,
                      const catalog& /*types*/, execution& /*run*/) {
  throw error{errc::map_conflict, "no processor runs on what jobs have staged"};
}

std::map<std::string, std::string> staging::contents() const {
  std::map<std::string, std::string> all;
  for (const auto& [place, each] : chunks_)
    all.emplace(to_bytes(place), to_bytes(to_bytes(each)));
  return all;
}

void staging::save(position place, buffer& out) const {
  const auto found = chunks_.find(place);
  oarchive{out} << place << (found != chunks_.end());
  if (found != chunks_.end())
    oarchive{out} << found->second;
}

cursor staging::save_from(cursor from, std::size_t bytes, buffer& out) const {
  for (auto at = chunks_.lower_bound(static_cast<position>(from)); at != chunks_.end(); ++at) {
    if (!out.empty() && out.size() >= bytes)
      return at->first;
    save(at->first, out);
  }
  return end_of_work;
}

std::vector<position> staging::load(std::string_view values) {
  std::vector<position> places;
  for (iarchive in{values}; !in.at_end();) {
    const auto place = places.emplace_back(in.read<position>());
    if (auto held = in.read<std::optional<chunk>>())
      chunks_.insert_or_assign(place, std::move(*held));
    else
      chunks_.erase(place);
  }
  return places;
}

} // namespace partita::detail
