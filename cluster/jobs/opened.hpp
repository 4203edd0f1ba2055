#pragma once

#include "partita/cluster/post.hpp"
#include "partita/processors/jobs/step.hpp"

namespace partita::detail {

/// What the job protocols ask of their member.
struct job_site {
  member self;
  map_opener& maps;
  const catalog& types;
  post& out;
  clocks time;
  std::function<vault()> open_vault;

  job_host host_for(const wire::run_plan& plan) const;
};

/// The exception being handled, as the failure of `what` ("the supplier's init") in a vertex.
error step_failure(std::string_view vertex, const member& where, std::string_view what);

/// The failure of a run that needs a node which is gone. The job restarts after such a one.
error lost_during_job(const std::string& who);

/// A step whose `init` has returned, with the context that it may still refer to.
template <class Step, class Context>
class opened {
public:
  /// Throws what `init` throws.
  opened(std::unique_ptr<Step> object, Context context)
      : context_(std::make_unique<Context>(std::move(context))), object_(std::move(object)) {
    object_->init(*context_);
  }

  Step* operator->() const noexcept { return object_.get(); }
  const Context& context() const noexcept { return *context_; }

  /// Closes and destroys the step. What that throws becomes the `failure`, unless there is one.
  void close(std::string_view what, std::optional<error>& failure) {
    try {
      std::exchange(object_, nullptr)->close();
    } catch (...) {
      if (!failure)
        failure = step_failure(context_->vertex(), context_->member(), what);
    }
  }

private:
  std::unique_ptr<Context> context_;
  std::unique_ptr<Step> object_;
};

} // namespace partita::detail
