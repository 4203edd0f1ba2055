#include "partita/cluster/offloading/errand.hpp"

namespace partita::detail {

std::vector<const change*> intent::writes() const {
  std::vector<const change*> found;
  for (const auto& each : std::span{changes}.subspan(loaded))
    if (each.effect == effect::set || each.effect == effect::remove)
      found.push_back(&each);
  return found;
}

errand::errand(const wire::work& work, const processor_type& processor, const catalog& types,
               const map_store& from, std::vector<target> targets, intent begun, std::uint64_t seed)
    : made(std::move(begun)),
      home_(from.upkeep.home),
      body_(work.body.bytes),
      work_(work),
      processor_(&processor),
      types_(&types),
      seed_(seed),
      targets_(std::move(targets)) {
  work_.body = {body_};
  buffer saved;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const bool is_full = i >= limits::offloaded_entries || saved.size() >= limits::slice_bytes;
    if (is_full && targets_[i].at != targets_[i - 1].at) {
      made.next = targets_[i].at;
      targets_.resize(i);
    } else {
      from.save(targets_[i].place, saved);
    }
  }
  copies_ = saved.view();
}

errand::errand(std::shared_ptr<map_home> home, intent left)
    : made(std::move(left)), home_(std::move(home)), may_be_written_(true) {}

std::vector<position> errand::places() const {
  std::vector<position> all(targets_.size());
  std::ranges::transform(targets_, all.begin(), &target::place);
  return all;
}

void errand::process() noexcept {
  if (home_->is_destroyed)
    return fail(no_such_map());
  execution run{*this};
  run.shape = work_.shape;
  run.next = made.next;
  run.log = &made.changes;
  try {
    const auto scratch = make_store(types_->at<store>(work_.store));
    auto& own = static_cast<map_store&>(*scratch);
    own.upkeep.expiry.attach(home_->options, nullptr);
    own.load(std::exchange(copies_, {}));
    if (home_->options.store && !processor_->style.blind)
      own.apply(load(run), run);
    made.loaded = made.changes.size();
    own.execute(work_, *processor_, *types_, run);
  } catch (...) {
    run.failure = current_error(errc::serialization_failed);
  }
  made.next = run.next;
  made.result = run.result.view();
  if (run.failure) // even an edit in place was only to a copy
    fail(run.failure->with(outcome::not_applied));
}

std::vector<change> errand::load(execution& run) {
  std::vector<change> found;
  std::size_t bytes = 0;
  for (const auto& [place, at, missing_key] : targets_) {
    if (bytes >= limits::slice_bytes)
      run.next = std::min(run.next, at);
    if (!missing_key || at >= run.next)
      continue;
    try {
      std::optional<std::string> value;
      home_->with_backing([&, &key = *missing_key](backing& source) { value = source.load(key); });
      if (value)
        bytes += found.emplace_back(change{place, *missing_key, effect::set, std::move(*value)})
                     .value.size();
    } catch (...) {
      throw current_error(errc::store_failed).within("the backing store's load");
    }
  }
  return found;
}

bool errand::has_writes() const {
  return home_->options.store && !made.writes().empty() && home_->backing().writes;
}

void errand::write() noexcept try {
  for (const auto* each : made.writes()) {
    if (home_->is_destroyed)
      throw no_such_map().with(outcome::unknown);
    home_->with_backing([&](backing& sink) {
      const bool has_value = each->effect == effect::set;
      sink.write(each->key, has_value ? std::optional<std::string_view>{each->value} : std::nullopt,
                 made.time);
    });
    may_be_written_ = true;
  }
} catch (...) {
  const auto failure = current_error(errc::store_failed).within("the backing store's write");
  auto changes = std::move(made.changes);
  fail(may_be_written_ ? failure.with(outcome::unknown) : failure);
  if (may_be_written_ || failure.outcome() == outcome::unknown)
    for (auto& each : changes)
      made.changes.push_back({each.place, std::move(each.key), effect::evict});
}

void errand::fail(error why) {
  made.failure = std::move(why);
  made.changes.clear();
  made.loaded = 0;
}

} // namespace partita::detail
