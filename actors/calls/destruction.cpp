#include "partita/actors/calls/destruction.hpp"

namespace partita::detail {
namespace {

class destruction final : public promised<void>, public std::enable_shared_from_this<destruction> {
public:
  destruction(std::shared_ptr<router> node, std::shared_ptr<map_state> map, instant deadline)
      : node_(std::move(node)), map_(std::move(map)), deadline_(deadline) {
    home = node_->executor_for(0);
  }

  void begin() {
    node_->maps().when_open(*map_, deadline_, then(&destruction::ask));
    node_->time().request_tick();
  }

private:
  using step = void (destruction::*)(const std::optional<error>&);

  /// The book tells its waiters under its lock, so each step goes on elsewhere.
  map_book::waiter then(step next) {
    const auto told = std::make_shared<promised<void>>();
    told->when_done(home,
                    [self = shared_from_this(), told, next] { (*self.*next)(told->failure()); });
    return [told](std::optional<error> failure) { told->complete(std::move(failure)); };
  }

  void ask(const std::optional<error>& failure) {
    if (failure && failure->code() != errc::no_map)
      return fail(*failure);
    node_->maps().destroy(*map_, deadline_, then(&destruction::tell_chains));
    node_->time().request_tick();
  }

  void tell_chains(const std::optional<error>& failure) {
    if (failure)
      return fail(failure->with(outcome::unknown));
    untold_ = map_->routes.size();
    for (auto& way : map_->routes)
      way.pass_through(deadline_, [self = shared_from_this()](const std::optional<error>& why) {
        self->on_told(why);
      });
  }

  void on_told(const std::optional<error>& failure) {
    std::unique_lock lock{mutex_};
    if (failure && failure->code() != errc::partition_lost)
      first_failure_ = failure->with(outcome::unknown);
    if (--untold_ != 0)
      return;
    lock.unlock();
    first_failure_ ? fail(*first_failure_) : complete(std::nullopt);
  }

  void fail(const error& why) {
    complete(why.within("destroying map " + in_quotes(map_->definition.name)));
  }

  std::shared_ptr<router> node_;
  std::shared_ptr<map_state> map_;
  instant deadline_;
  std::mutex mutex_;
  std::size_t untold_ = 0;
  std::optional<error> first_failure_;
};

} // namespace

std::shared_ptr<promised<void>> destroy_map(std::shared_ptr<router> node,
                                            std::shared_ptr<map_state> map, instant deadline) {
  const auto made = std::make_shared<destruction>(std::move(node), std::move(map), deadline);
  made->begin();
  return made;
}

} // namespace partita::detail
