#include "partita/actors/runtime/control_plane.hpp"

#include "partita/actors/futures/this_thread.hpp"

namespace partita::detail {

control_plane::control_plane(membership::setup given, std::shared_ptr<transport> links,
                             timekeeper& time, owner node)
    : links_(std::move(links)),
      time_(time),
      node_(std::move(node)),
      keeper_(given.keeper),
      membership_(std::move(given), *this) {}

void control_plane::start() {
  act([this](membership&) {
    if (links_)
      links_->start(*this);
    if (keeper_ != nullptr)
      keeper_->watch(
          [this](const auto& reading) { act([&](membership& own) { own.on(reading); }); });
  });
}

void control_plane::stop() {
  {
    const std::scoped_lock lock{mutex_};
    is_stopped_ = true;
    changed_.notify_all();
  }
  if (links_)
    links_->stop();
  if (keeper_ != nullptr)
    keeper_->stop();
}

void control_plane::act(const std::function<void(membership&)>& action) {
  const on_duty under_lock{duty::partition}; // no processor may run here
  const std::scoped_lock lock{mutex_};
  if (is_stopped_)
    return;
  action(membership_);
  while (carry_out(membership_.proceed()))
    node_.follow(standing_.map);
  if (membership_.is_stranded())
    node_.on_stranded();
  changed_.notify_all();
}

bool control_plane::carry_out(membership::orders next) {
  if (links_) {
    links_->flush();
    if (next.addresses != standing_.addresses)
      links_->dial(next.addresses);
    if (next.alarm)
      links_->set_alarm(*next.alarm);
  }
  const auto before = std::exchange(standing_, std::move(next));
  return standing_.map != before.map;
}

bool control_plane::wait_until(const std::function<bool(const membership&)>& is_reached,
                               instant deadline) {
  const auto is_over = [&] { return is_stopped_ || is_reached(membership_); };
  time_.before_sleep([&] { return read([&](const membership&) { return is_over(); }); }, deadline);
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, deadline - time_.now(), is_over);
  return is_reached(membership_);
}

void control_plane::notify() {
  const std::scoped_lock lock{mutex_};
  changed_.notify_all();
}

void control_plane::send(member_id to, const wire::message& what) {
  links_->send(to, what);
}

void control_plane::on_frames(member_id from, std::span<const std::string_view> payloads) {
  // One at a time, so that no version of the map goes unseen.
  for (const auto payload : payloads) {
    const auto message = wire::read_message(payload);
    if (const auto* inquiry = std::get_if<wire::inquiry>(&message))
      send(from, node_.answer(*inquiry));
    else
      act([&](membership& own) { own.on(from, std::get<wire::control>(message)); });
  }
}

void control_plane::on_link_up(member_id peer) {
  act([&](membership& own) { own.on_link_up(peer); });
}

void control_plane::on_link_down(member_id peer) {
  act([&](membership& own) { own.on_link_down(peer); });
}

void control_plane::on_refused(const std::string& address, const std::string& why) {
  act([&](membership& own) { own.on_refused(address, why); });
}

void control_plane::on_alarm() {
  act(&membership::on_alarm);
}

} // namespace partita::detail
