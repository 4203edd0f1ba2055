#include "partita/harness/cluster.hpp"

#include "partita/harness/sim/simulation.hpp"

#include <fmt/ranges.h>

namespace partita::harness {
namespace {

constexpr std::size_t most_members = 256;
constexpr std::size_t most_cores = 256;
/// Far enough from where a clock of nanoseconds runs over.
constexpr duration longest = std::chrono::years{50};

void require(bool holds, std::string_view otherwise) {
  if (!holds)
    throw error{errc::invalid_argument, std::string{otherwise}};
}

void check_span(duration span, duration least = {}) {
  require(span >= least && span <= longest, "virtual time cannot run back, nor past 50 years");
}

options checked(options settings) {
  detail::check_range("members", settings.members, most_members);
  detail::check_range("cores", settings.cores, most_cores);
  require(settings.patience > duration{}, "patience must be positive");
  return settings;
}

} // namespace

bool trap::has_sprung() const noexcept {
  return state_->has_sprung;
}

void trap::wait() const {
  runs_->run_until([this] { return has_sprung(); }, detail::never);
}

void trap::release() const {
  if (runs_->has_retired())
    return;
  if (state_->state == detail::snare::phase::holding)
    world_->time->record("the trap lets go");
  world_->links.release(*state_);
}

cluster::cluster(options settings)
    : world_(std::make_unique<detail::simulation>(checked(std::move(settings)))) {}

cluster::~cluster() = default;

std::size_t cluster::size() const noexcept {
  return world_->size;
}

partita::node& cluster::node(std::size_t member) {
  check_member(member);
  world_->runs->note_use();
  return world_->nodes.at(member).join();
}

partita::node& cluster::client() {
  if (!world_->nodes.contains(the_client)) {
    auto own = world_->settings.settings;
    own.role = role::client;
    world_->start(the_client, std::move(own));
  }
  return node(the_client);
}

std::size_t cluster::add() {
  world_->runs->check_thread();
  const auto number = start_member();
  node(number);
  return number;
}

void cluster::leave(std::size_t member) {
  world_->runs->check_thread();
  start_leaving(member);
  run_until([&] { return !is_alive(member); });
}

bool cluster::is_alive(std::size_t member) const {
  check_member(member);
  return world_->nodes.at(member).is_alive();
}

bool cluster::has_joined(std::size_t member) const {
  check_member(member);
  return world_->nodes.at(member).member().map() != nullptr;
}

bool cluster::is_frozen(std::size_t member) const {
  check_member(member);
  return world_->nodes.at(member).is_frozen();
}

std::size_t cluster::step(std::size_t count) {
  const auto before = world_->time->steps;
  const auto taken = [&] { return world_->time->steps - before; };
  run_until([&] { return taken() >= count || !world_->is_busy(); });
  return taken();
}

void cluster::advance(duration span) {
  check_span(span);
  check_span(now() + span);
  world_->runs->check_thread();
  world_->advance(span);
}

void cluster::settle() {
  world_->runs->check_thread();
  world_->settle();
}

void cluster::run_until(const std::function<bool()>& is_reached) {
  world_->runs->check_thread();
  world_->run_until(is_reached);
}

future<void> cluster::after(duration span) {
  check_span(span);
  const auto end = std::make_shared<detail::pledge<void>>(home());
  if (span == duration{}) // or a loop of these would stop the clock
    span = world_->choices.spread(std::chrono::microseconds{1}, 10);
  world_->time->due.emplace(world_->time->now + span,
                            [end] { end->state->complete(std::nullopt); });
  return future<void>{end->state};
}

duration cluster::now() const noexcept {
  return world_->time->now - world_->time->origin;
}

harness::traffic cluster::traffic() const noexcept {
  return world_->links.sent();
}

std::uint64_t cluster::random(std::uint64_t bound) {
  require(bound != 0, "no number is below 0");
  return world_->choices.below(bound);
}

std::uint64_t cluster::seed() const noexcept {
  return world_->settings.seed;
}

void cluster::kill(std::size_t member) {
  if (!is_alive(member))
    return;
  world_->time->record("is killed", member);
  world_->kill(member);
}

void cluster::freeze(std::size_t member) {
  if (!is_alive(member) || is_frozen(member))
    return;
  world_->time->record("is frozen", member);
  world_->nodes.at(member).clock().is_frozen = true;
  world_->links.set_frozen(member, true);
}

void cluster::thaw(std::size_t member) {
  if (!is_frozen(member))
    return;
  world_->time->record("thaws", member);
  world_->nodes.at(member).clock().is_frozen = false;
  world_->links.set_frozen(member, false);
}

void cluster::split(const group& one, const group& other) {
  set_splits(one, other, true);
  set_splits(other, one, true);
  note(fmt::format("a split between {} and {}", one, other));
}

void cluster::split_one_way(const group& from, const group& to) {
  set_splits(from, to, true);
  note(fmt::format("a split from {} to {}", from, to));
}

void cluster::delay(std::size_t from, std::size_t to, duration extra) {
  check_pair(from, to);
  check_span(extra);
  world_->time->record(
      fmt::format("its messages to member {} take {} longer than usual", to, to_string(extra)),
      from);
  world_->links.set_delay(from, to, extra);
}

void cluster::cut(std::size_t one, std::size_t other) {
  check_pair(one, other);
  note(fmt::format("the connection between {} and {} is cut", one, other));
  world_->links.cut(one, other);
}

trap cluster::hold_next(message_filter which) {
  return set_trap({.filter = std::move(which)});
}

trap cluster::cut_next(message_filter which, std::optional<std::size_t> bytes) {
  return set_trap({.filter = std::move(which), .cuts = true, .bytes = bytes});
}

void cluster::skew(std::size_t member, duration offset) {
  check_member(member);
  check_span(offset, -longest);
  world_->time->record(fmt::format("its wall clock is off by {}", to_string(offset)), member);
  world_->nodes.at(member).clock().skew = offset;
}

void cluster::jump(std::size_t member, duration span) {
  check_member(member);
  auto& clock = world_->nodes.at(member).clock();
  check_span(span, -longest);
  check_span(clock.skew + span, -longest);
  check_span(clock.ahead + span, -longest);
  world_->time->record(fmt::format("its clock jumps by {}", to_string(span)), member);
  clock.skew += span;
  clock.ahead += std::max(span, duration{});
  world_->nodes.at(member).update_clock();
}

void cluster::heal() {
  note("the network heals");
  world_->links.heal();
}

void cluster::heal(const group& one, const group& other) {
  set_splits(one, other, false);
  set_splits(other, one, false);
  note(fmt::format("the split between {} and {} heals", one, other));
}

void cluster::start_faults() {
  world_->window.open();
}

void cluster::stop_faults() {
  world_->window.close();
  heal();
  for (const auto& each : world_->nodes)
    thaw(each.first);
}

verdict cluster::check_copies() {
  settle();
  return compare_copies(*world_);
}

std::size_t cluster::staged_writes() const {
  return count_staged(*world_);
}

void cluster::expect(bool holds, std::string_view otherwise) {
  if (holds)
    return;
  note(fmt::format("an expectation fails: {}", otherwise.substr(0, otherwise.find('\n'))));
  if (!world_->unmet_expectation)
    world_->unmet_expectation = otherwise;
  if (!detail::may_block() && !world_->untold)
    world_->untold = otherwise;
  throw unmet_expectation{std::string{otherwise}};
}

void cluster::note(std::string text) {
  world_->time->record(std::move(text));
}

std::function<void(std::string)> cluster::notebook() const {
  return [time = world_->time](std::string text) { time->record(std::move(text)); };
}

const trace& cluster::trace() const noexcept {
  return world_->time->trace;
}

group cluster::numbers_of(const std::vector<member>& holders) const {
  if (holders.empty())
    throw error{errc::partition_lost, "every copy of the key's partition is gone"};
  group numbers;
  for (const auto& who : holders) {
    const auto* node = world_->find(who.id);
    require(node != nullptr, "the map is of another cluster");
    numbers.push_back(node->number());
  }
  return numbers;
}

std::size_t cluster::start_member() {
  detail::check_range("members", size() + 1, most_members);
  world_->start(size(), world_->settings.settings);
  world_->time->record("starts", size());
  return world_->size++;
}

void cluster::start_leaving(std::size_t member) {
  if (!is_alive(member))
    return;
  world_->time->record("is to leave", member);
  world_->start_leaving(member);
}

void cluster::check_member(std::size_t member) const {
  if (!world_->nodes.contains(member))
    throw error{errc::invalid_argument,
                fmt::format("there is no member {}; the cluster has 0 to {}", member, size() - 1)};
}

void cluster::check_pair(std::size_t one, std::size_t other) const {
  check_member(one);
  check_member(other);
  if (one == other)
    throw error{errc::invalid_argument, fmt::format("member {} is on both sides", one)};
}

void cluster::set_splits(const group& from, const group& to, bool is_split) {
  require(!from.empty() && !to.empty(), "each side of a split needs a member");
  for (const auto sender : from)
    for (const auto receiver : to)
      check_pair(sender, receiver);
  for (const auto sender : from)
    for (const auto receiver : to)
      world_->links.set_split(sender, receiver, is_split);
}

trap cluster::set_trap(detail::snare state) {
  const auto& [kind, from, to] = state.filter;
  const auto kinds = detail::narrator::kinds();
  if (!kind.empty() && !std::ranges::contains(kinds, kind))
    throw error{errc::invalid_argument, fmt::format("there is no message {}; the kinds are {}",
                                                    detail::excerpt(kind), fmt::join(kinds, ", "))};
  if (from && to)
    check_pair(*from, *to);
  check_member(from.value_or(to.value_or(0)));
  const auto shared = std::make_shared<detail::snare>(std::move(state));
  world_->links.set(shared);
  return {world_.get(), world_->runs, shared};
}

std::shared_ptr<detail::executor> cluster::home() const {
  world_->runs->note_use();
  return world_->runs;
}

} // namespace partita::harness
