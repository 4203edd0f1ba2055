#include "partita/actors/calls/bulk_call.hpp"

#include "partita/actors/calls/map_state.hpp"

namespace partita::detail {

class gathering::part final : public call {
public:
  explicit part(std::shared_ptr<gathering> whole) : whole_(std::move(whole)) {}

  void take(std::string_view result) override { whole_->on_slice(*this, result); }
  void finish(std::optional<error> failure) noexcept override { whole_->on_end(*this, failure); }

private:
  std::shared_ptr<gathering> whole_;
};

void gathering::submit(const map_core& map, manner how, const registration* predicate,
                       const planner& plan) {
  map.check(how);
  end().home = map.bulk_executor();
  std::vector<call_ptr> parts;
  try {
    try {
      parts = plan(*this);
    } catch (...) {
      throw current_error(errc::serialization_failed).within("map " + in_quotes(map.name()));
    }
    for (const auto& each : parts)
      each->bytes = each->body.size();
    unfinished_ = parts.size();
    map.submit_all(parts, predicate, how);
  } catch (const error& refusal) {
    return end().complete(refusal);
  }
  if (parts.empty())
    end().complete(std::nullopt);
}

call_ptr gathering::make_part(const map_core& map, partition_id partition, wire::shape shape,
                              const processor_type* processor) {
  auto made = std::make_shared<part>(shared_from_this());
  map.address(*made, partition, shape, processor);
  return made;
}

std::vector<call_ptr> gathering::make_parts(const map_core& map, wire::shape shape,
                                            const processor_type* processor,
                                            std::string_view body) {
  std::vector<call_ptr> parts;
  parts.reserve(map.partitions());
  for (partition_id partition = 0; partition < map.partitions(); ++partition)
    if (!map.skips(partition))
      parts.emplace_back(make_part(map, partition, shape, processor))->body.append(body);
  return parts;
}

void gathering::fail(const error& why) {
  if (!failure_)
    failure_ = why;
}

error gathering::described(const call& from, const error& failure) {
  return describe(from, failure);
}

void gathering::on_slice(const call& from, std::string_view result) {
  const std::scoped_lock lock{mutex_};
  may_have_applied_ |= !from.is_read_only();
  absorb(from, result);
}

void gathering::on_end(const call& from, const std::optional<error>& failure) noexcept {
  std::unique_lock lock{mutex_};
  if (failure) {
    may_have_applied_ |= failure->outcome() == outcome::unknown;
    try {
      if (!spread(from, *failure))
        fail(*failure);
    } catch (...) {
      fail(*failure);
    }
  }
  if (--unfinished_ != 0)
    return;
  lock.unlock();
  try {
    if (!failure_)
      wrap_up();
  } catch (...) {
    fail(describe(from, current_error(errc::processor_failed)));
  }
  if (failure_)
    failure_ = failure_->with(may_have_applied_ ? outcome::unknown : outcome::not_applied);
  end().complete(std::move(failure_));
}

namespace {

class counting final : public gathering, public promised<std::size_t> {
public:
  counting() { value = 0; }

private:
  completion& end() noexcept override { return *this; }
  void absorb(const call& /*from*/, std::string_view result) override {
    stored() += from_bytes<std::size_t>(result);
  }
};

} // namespace

std::shared_ptr<promised<std::size_t>> submit_count(const map_core& map, manner how) {
  auto whole = std::make_shared<counting>();
  whole->submit(map, how, nullptr, [&](gathering& parts) {
    return parts.make_parts(map, wire::shape::count, nullptr, {});
  });
  return whole;
}

} // namespace partita::detail
