#pragma once

// Every use of CAF that differs between its versions. This is written for 0.17.

#include "partita/messages/error.hpp"

#include <caf/actor.hpp>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/logger.hpp>

#include <functional>

namespace partita::detail {

/// A message between the actors of one member. CAF never has to serialize it.
template <class T>
struct mail {
  T content;
};

} // namespace partita::detail

template <class T>
struct caf::allowed_unsafe_message_type<partita::detail::mail<T>> : std::true_type {};

namespace partita::detail {

/// `to` is a handle, or a pointer to an actor that a handle keeps alive.
template <class T>
void send_mail(const auto& to, T content) {
  caf::abstract_actor& receiver = *caf::actor_cast<caf::abstract_actor*>(to);
  receiver.enqueue(
      caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, mail<T>{std::move(content)}),
      nullptr);
}

/// From an actor to itself.
template <class T>
void send_mail_later(caf::event_based_actor& self, std::chrono::nanoseconds delay, T content) {
  self.delayed_anon_send(caf::actor_cast<caf::actor>(&self), delay, mail<T>{std::move(content)});
}

/// CAF leaves a reference to a system's logger with each thread that spawns in it, and the system's
/// end waits for them all. This takes back any that the thread gets during its scope.
class passing_visit {
public:
  passing_visit() noexcept : had_(caf::logger::current_logger()) {}
  passing_visit(const passing_visit&) = delete;
  passing_visit& operator=(const passing_visit&) = delete;
  ~passing_visit() {
    if (caf::logger::current_logger() != had_)
      caf::logger::set_current_actor_system(nullptr);
  }

private:
  const caf::logger* had_;
};

/// Spawns an actor that sleeps until its first message, and that its system does not wait for.
template <class Actor, class... Args>
caf::actor spawn_quietly(caf::actor_system& system, Args&&... args) {
  const passing_visit visit;
  return system.spawn<Actor, caf::hidden + caf::lazy_init>(std::forward<Args>(args)...);
}

/// What `to_caf` was given, or else a `processor_failed` with an unknown outcome.
error from_caf(const caf::actor_system& system, const caf::error& failure);

/// False for CAF's test scheduler.
bool has_threads(caf::actor_system& system);

/// The same with a thread of its own, if the system has any.
template <class Actor, class... Args>
caf::actor spawn_on_own_thread(caf::actor_system& system, Args&&... args) {
  if (!has_threads(system))
    return spawn_quietly<Actor>(system, std::forward<Args>(args)...);
  const passing_visit visit;
  return system.spawn<Actor, caf::hidden + caf::detached>(std::forward<Args>(args)...);
}

/// Valid for as long as `handle` is.
template <class Actor>
Actor& actor_behind(const caf::actor& handle) {
  return static_cast<Actor&>(*caf::actor_cast<caf::abstract_actor*>(handle));
}

/// Takes the place of the scheduler for an actor that is asleep with an empty mailbox. Until
/// `end_turn`, messages queue up and nobody else runs it.
inline bool try_take_turn(caf::scheduled_actor& idle) noexcept {
  auto& mailbox = idle.mailbox();
  return mailbox.blocked() && mailbox.try_unblock();
}

/// Puts the actor back to sleep, or hands it to the scheduler if messages have come.
void end_turn(caf::scheduled_actor& taken);

/// Lets an actor whose turn has been taken handle one message on the thread of `host`, and ends the
/// turn.
void run_one_message(caf::scheduled_actor& taken, caf::scheduled_actor& host);

/// Runs `handler` inside `self` when the returned response comes. Call it from there.
caf::message_id expect_response(caf::scheduled_actor& self, std::function<void()> handler);

void respond(const caf::strong_actor_ptr& to, caf::message_id response);

bool is_quitting(const caf::scheduled_actor& self) noexcept;

/// Whether the system's configuration passed through `partita::configure`.
bool is_configured(const caf::actor_system& system);

} // namespace partita::detail
