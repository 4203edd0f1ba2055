#include "partita/actors/calls/route.hpp"

#include "partita/actors/calls/map_state.hpp"

#include <thread>

namespace partita::detail {
namespace {

class empty_call final : public call {
public:
  explicit empty_call(route::end_handler on_end) : on_end_(std::move(on_end)) {}

  void take(std::string_view /*result*/) override {}
  void finish(std::optional<error> failure) noexcept override { on_end_(failure); }

private:
  route::end_handler on_end_;
};

error voted_out() {
  return {errc::member_lost, "this node was voted out of the cluster during the call"};
}

/// A call that was made while its chain was local has not been serialized.
bool has_body(call& what) noexcept try {
  if (what.work.body.bytes.empty() && what.live() != nullptr) [[unlikely]] {
    what.body.truncate(0);
    what.live()->save(what.body);
    what.work.body = {what.body.view()};
  }
  return true;
} catch (...) {
  return false;
}

/// Gives `what` its result. Whatever goes wrong is given back, as is a result that `is_error`.
std::optional<error> hand_over(call& what, std::string_view result, bool is_error = false) try {
  if (is_error)
    return from_bytes<error>(result);
  return what.take(result), std::nullopt;
} catch (...) {
  return current_error(errc::serialization_failed)
      .within("reading the result")
      .with(outcome::unknown);
}

} // namespace

/// Sends under the lane's lock, which keeps the order. A borrowed turn is only taken there.
class route::outlet final : public lane::outlet {
public:
  explicit outlet(route& owner) : owner_(owner), context_(owner.context_) {}

  bool send(const call_ptr& what, call_number number, call_number floor) override {
    if (owner_.registration_ == epoch{} || !(owner_.is_local() || has_body(*what)))
      return false;
    const wire::request request{owner_.id_,
                                owner_.chain_.epoch,
                                {context_.self, owner_.registration_, number, floor},
                                what->work,
                                what->min_copies,
                                what->is_slow,
                                context_.cluster.maps_changed()};
    if (number == floor)
      owner_.unreleased_.store(0, std::memory_order_relaxed);
    const auto primary = owner_.chain_.primary();
    if (primary != context_.self) {
      if (!context_.links->has_room_for(primary))
        return false;
      context_.links->send(primary, request);
      return true;
    }
    if (auto turn =
            borrowed_ ? partition_actor::turn{} : owner_.own_copy_.try_borrow(*what, false)) {
      borrowed_.emplace(std::move(turn), request, what);
      return true;
    }
    return owner_.own_copy_.queue(request, what);
  }

  void run_borrowed() {
    if (borrowed_) {
      const auto& [turn, request, what] = *borrowed_;
      turn.run(request, *what);
    }
  }

private:
  route& owner_;
  const route_context& context_;
  std::optional<std::tuple<partition_actor::turn, wire::request, call_ptr>> borrowed_;
};

route::route(const route_context& context, chain_id id, partition_actor& own_copy)
    : context_(context), id_(id), own_copy_(own_copy) {}

void route::with_lane(const auto& action) {
  outlet out{*this};
  {
    const std::scoped_lock lock{mutex_};
    action(out);
    if (is_busy_.load(std::memory_order_relaxed) == lane_.is_idle())
      is_busy_ = !lane_.is_idle();
  }
  out.run_borrowed();
}

void route::follow(const cluster_map& map) {
  const auto* now = map.find(id_);
  if (now == nullptr)
    return;
  const auto* own = map.find(context_.self);
  const auto registration = own != nullptr && own->is_present() ? own->since : epoch{};
  std::vector<lane::dropped> ended;
  std::vector<lane::dropped> orphaned;
  error why;
  with_lane([&](outlet&) {
    if (refusal_ && refusal_->code() == errc::closed)
      return;
    refusal_.reset();
    if (registration != epoch{} && map.is_lost(*now)) {
      refusal_ =
          why = {errc::partition_lost, "every copy of the partition is gone; wait for one to "
                                       "come back, or reset the lost partitions"};
      ended = lane_.drop_all();
    } else if (registration != registration_) {
      why = voted_out();
      ended = lane_.drop_attempted();
    } else if (now->epoch != chain_.epoch) {
      if (now->born != chain_.born) // a backing store may have their writes
        orphaned = lane_.drop_attempted_slow();
      why = {errc::member_lost, "two primaries were lost during the call, so no third is given it"};
      ended =
          lane_.retry_all(now->primary() != chain_.primary() && !map.is_present(chain_.primary()));
    }
    registration_ = registration;
    if (now->epoch != chain_.epoch)
      chain_ = *now;
    is_local_ = chain_.members.size() == 1 && chain_.primary() == context_.self;
  });
  // To a job, which goes on elsewhere, a node that has left is lost like any other.
  const bool has_left = registration == epoch{} && context_.is_leaving;
  for (const auto& each : ended)
    end(each,
        has_left && !each.what->is_self_bounded ? error{errc::closed, "the node has left"} : why);
  if (!orphaned.empty())
    end_all(orphaned,
            {errc::partition_lost, "every copy of the partition was lost during the call"});
}

void route::on_link_up(member_id peer) {
  with_lane([&](outlet&) {
    if (has(chain_.members, peer))
      lane_.retry_all(false);
  });
}

// A queue forms when a borrower loses its core. If every thread that it wakes joined it again, it
// would never drain, at two changes of thread for each call. So those that can wait step aside.
partition_actor::turn route::borrow(const call& what, manner how) {
  constexpr std::chrono::milliseconds patience{1};
  for (std::optional<instant> first;; std::this_thread::yield()) {
    if (auto turn = is_busy_.load(std::memory_order_acquire) ? try_overtake(what)
                                                             : own_copy_.try_borrow(what, true))
      return turn;
    if (how != manner::blocking || !own_copy_.is_worth_a_wait(what))
      return {};
    const auto now = context_.time.now();
    first = first.value_or(now);
    if (now - *first > patience)
      return {};
  }
}

partition_actor::turn route::try_overtake(const call& what) {
  const std::scoped_lock lock{mutex_};
  return lane_.may_be_overtaken() ? own_copy_.try_overtake(what) : partition_actor::turn{};
}

bool route::try_at_once(call& what, manner how) {
  if (what.min_copies > 1 || what.is_slow)
    return false;
  primary::outcome_at_once made;
  if (const auto turn = borrow(what, how); !turn || !turn.try_at_once(what, made))
    return false;
  if (!made.failure && what.live() == nullptr)
    made.failure = hand_over(what, made.result);
  if (!made.failure && made.next != end_of_work)
    return what.work.from = made.next, false;
  conclude(what, std::move(made.failure));
  return true;
}

void route::submit(call_ptr what) {
  std::optional<error> refusal;
  with_lane([&](outlet& out) {
    if (refusal_)
      refusal = refusal_;
    else if (what->tied_to && (registration_ == epoch{} || registration_ > *what->tied_to))
      refusal = voted_out();
    else
      lane_.submit(std::move(what), out);
  });
  if (refusal)
    end(what, std::move(refusal)); // NOLINT(bugprone-use-after-move): one or the other
  else
    context_.time.request_tick();
}

void route::on_reply(const wire::reply& reply) {
  const auto& [verdict, next, bytes] = reply.answer;
  call_ptr what;
  with_lane([&](outlet&) {
    if (reply.answer.verdict == wire::verdict::later)
      lane_.turn_away(reply.number);
    else
      what = lane_.take(reply.number);
    unreleased_.store(unreleased_.load(std::memory_order_relaxed) + reply.answer.bytes.bytes.size(),
                      std::memory_order_relaxed);
  });
  if (!what)
    return;

  std::optional<error> failure;
  if (verdict != wire::verdict::kept)
    failure = hand_over(*what, bytes.bytes, verdict == wire::verdict::failed);

  const bool goes_on = !failure && next != end_of_work && !what->is_one_slice;
  if (goes_on || what->is_one_slice)
    what->work.from = next;
  if (goes_on || what->holds_turn) {
    with_lane([&](outlet& out) {
      if (!goes_on)
        lane_.end_turn(what->caller, out);
      else if (refusal_)
        failure = refusal_;
      else
        lane_.resume(what, out);
    });
    context_.time.request_tick();
  }
  if (!goes_on || failure)
    end(what, std::move(failure));
}

bool route::tick_lane(instant now) {
  std::vector<lane::dropped> late;
  with_lane([&](outlet& out) { late = lane_.tick(now, out); });
  if (!late.empty())
    end_all(late,
            {errc::timeout,
             "no answer came before the deadline; see whether the member and its backups keep "
             "pace and the cluster has a majority, or allow more time with call_timeout or a map's "
             "with_timeout()"});
  return true;
}

void route::close(const error& why) {
  std::vector<lane::dropped> all;
  with_lane([&](outlet&) {
    refusal_ = why;
    all = lane_.drop_all();
  });
  end_all(all, why);
}

void route::list_unfinished(std::vector<std::string>& found) {
  const std::scoped_lock lock{mutex_};
  for (const auto* what : lane_.calls())
    if (what->map != nullptr)
      found.push_back(describe(*what));
}

std::optional<member_id> route::check_open() {
  const std::scoped_lock lock{mutex_};
  if (refusal_)
    throw error{*refusal_};
  return chain_.members.empty() ? std::nullopt : std::optional{chain_.primary()};
}

void route::end(const call_ptr& what, std::optional<error> failure) {
  context_.in_flight.leave(what->bytes);
  conclude(*what, std::move(failure));
}

void route::end(const lane::dropped& call, const error& why) {
  end(call.what, why.with(call.was_sent ? outcome::unknown : outcome::not_applied));
}

void route::end_all(const std::vector<lane::dropped>& calls, const error& why) {
  for (const auto& each : calls)
    end(each, why);
}

void route::release_results() {
  constexpr std::chrono::seconds patience{10};
  unreleased_.store(0, std::memory_order_relaxed);
  pass_through(context_.time.now() + patience, [](const std::optional<error>&) {});
}

void route::pass_through(instant deadline, end_handler on_end) {
  auto made = std::make_shared<empty_call>(std::move(on_end));
  made->chain = id_;
  made->work.shape = wire::shape::release;
  made->deadline = deadline;
  context_.in_flight.enter(0);
  submit(std::move(made));
}

} // namespace partita::detail
