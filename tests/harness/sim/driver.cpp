#include "partita/harness/sim/driver.hpp"

namespace partita::detail {
namespace {

std::vector<driver*>& drivers_of_this_thread() {
  static thread_local std::vector<driver*> all;
  return all;
}

} // namespace

driver::driver(runner run) : run_(std::move(run)) {
  drivers_of_this_thread().push_back(this);
  note_use();
}

void driver::run_until(const condition& is_reached, duration deadline) {
  if (is_reached())
    return;
  check_thread();
  run_(is_reached, deadline);
}

void driver::check_thread() const {
  if (!run_)
    throw error{errc::closed, "the cluster has ended", outcome::unknown};
  if (std::this_thread::get_id() != thread_)
    throw error{errc::invalid_argument,
                "a simulated cluster runs only on the thread that made it; use futures, coroutines "
                "or scheduled actors in place of threads",
                outcome::unknown};
  if (!may_block())
    refuse_blocking("running the cluster", outcome::not_applied);
}

void driver::note_use() noexcept {
  if (run_ && std::this_thread::get_id() == thread_)
    for_the_homeless = this;
}

void driver::retire() {
  run_ = nullptr;
  auto& all = drivers_of_this_thread();
  std::erase(all, this);
  if (for_the_homeless == this)
    for_the_homeless = all.empty() ? nullptr : all.back();
}

void driver::post(std::unique_ptr<continuation> work) {
  const on_duty resuming{duty::continuation};
  work->run();
}

void driver::before_sleep(const completion& awaited) {
  run_until([&] { return awaited.is_done(); }, never);
}

} // namespace partita::detail
