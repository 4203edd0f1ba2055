#include "partita/actors/runtime/caf.hpp"

#include "partita/actors/futures/this_thread.hpp"
#include "partita/actors/node.hpp"

#include <caf/scheduler/abstract_coordinator.hpp>
#include <pthread.h>

#include <algorithm>

namespace partita {
namespace {

constexpr auto error_category = caf::atom("partita");

/// Marks the threads that actors share, where a blocking call could deadlock.
class duty_hook final : public caf::thread_hook {
public:
  void init(caf::actor_system& /*system*/) override {}
  void thread_terminates() override {}

  void thread_started() override {
    // Only its name tells the thread of a detached or blocking actor from the others.
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    if (std::string_view{name.data()} != "caf.actor")
      detail::current_duty = detail::duty::shared;
  }
};

std::string render(std::uint8_t code, caf::atom_value /*category*/, const caf::message& context) {
  return context.match_element<std::string>(0) ? context.get_as<std::string>(0)
                                               : std::string{to_string(static_cast<errc>(code))};
}

} // namespace

void configure(caf::actor_system_config& settings) {
  settings.add_thread_hook<duty_hook>();
  settings.add_error_category(error_category, render);
  // Work stealing polls while it is idle, and an actor that another wakes wakes no worker.
  if (!caf::get_if<caf::atom_value>(&settings, "scheduler.policy"))
    settings.set("scheduler.policy", caf::atom("sharing"));
}

caf::error to_caf(const error& failure) {
  return {
      static_cast<std::uint8_t>(failure.code()), error_category,
      caf::make_message(std::string{failure.what()}, std::string{to_string(failure.outcome())})};
}

namespace detail {

error from_caf(const caf::actor_system& system, const caf::error& failure) {
  const auto& context = failure.context();
  if (failure.category() != error_category || !context.match_elements<std::string, std::string>())
    return {errc::processor_failed, system.render(failure), outcome::unknown};
  const bool is_unknown = context.get_as<std::string>(1) == to_string(outcome::unknown);
  return {static_cast<errc>(failure.code()), context.get_as<std::string>(0),
          is_unknown ? outcome::unknown : outcome::not_applied};
}

bool has_threads(caf::actor_system& system) {
  return system.scheduler().detaches_utility_actors();
}

void end_turn(caf::scheduled_actor& taken) {
  if (taken.mailbox().try_block())
    return;
  intrusive_ptr_add_ref(taken.ctrl()); // the scheduler releases it
  taken.home_system().scheduler().enqueue(&taken);
}

void run_one_message(caf::scheduled_actor& taken, caf::scheduled_actor& host) {
  if (taken.resume(host.context(), 1) == caf::resumable::resume_later)
    end_turn(taken);
}

caf::message_id expect_response(caf::scheduled_actor& self, std::function<void()> handler) {
  const auto response = self.new_request_id(caf::message_priority::normal).response_id();
  self.add_multiplexed_response_handler(
      response, caf::behavior{[handler = std::move(handler)](bool /*any*/) { handler(); }});
  return response;
}

void respond(const caf::strong_actor_ptr& to, caf::message_id response) {
  to->enqueue(caf::make_mailbox_element(nullptr, response, {}, true), nullptr);
}

bool is_quitting(const caf::scheduled_actor& self) noexcept {
  return self.getf(caf::abstract_actor::is_shutting_down_flag);
}

bool is_configured(const caf::actor_system& system) {
  return system.config().error_renderers.contains(error_category);
}

} // namespace detail
} // namespace partita
