#include "partita/actors/jobs/job_service.hpp"

#include "partita/actors/jobs/job_actors.hpp"

namespace partita::detail {
namespace {

void refuse(job_state& state, const error& why) {
  state.report.id = state.id;
  state.report.name = state.name;
  state.report.status = job_status::failed;
  state.report.failure = why;
  state.complete(why);
}

} // namespace

job_service::job_service(setup given)
    : setup_(std::move(given)),
      post_(setup_.self.id, setup_.out),
      book_(setup_.self.id, post_),
      records_(setup_.maps, false) {
  const job_site site{setup_.self,
                      setup_.maps,
                      setup_.types,
                      post_,
                      {[&time = setup_.time] { return time.now(); },
                       [&time = setup_.time] { return time.wall_time(); }},
                      [&maps = setup_.maps] { return ledger_map{maps, true}.open_vault(); }};
  coordinator_ =
      spawn_coordinator(setup_.system, setup_.living, site, setup_.cores, setup_.time.random());
  member_ = spawn_member(setup_.system, setup_.living, site, tasks_);
}

job job_service::submit(const dag& graph, job_options options) {
  const auto state = new_state(job_id{setup_.time.random()});
  state->name = options.name;
  state->plan = graph.plan();
  job_record record;
  try {
    const auto whole = graph.plan().checked_graph();
    state->edges = whole.edges;
    record = job_record::of(state->id, whole, std::move(options), setup_.self.id);
    book_.enter(state);
  } catch (const error& refusal) {
    refuse(*state, refusal);
    return handle_to(state);
  }
  const bool is_stream = record.stream.has_value();
  const auto recorded = records_.amend(state->id, {std::move(record)});
  recorded->when_done(nullptr, [this, recorded, id = state->id] {
    if (const auto& failure = recorded->failure())
      book_.give_up(id, failure->within("submitting the job"));
    else
      book_.watch(id);
  });
  if (may_block())
    recorded->wait();
  if (may_block() && is_stream)
    await_start(state)->wait();
  return handle_to(state);
}

job job_service::find(job_id id) {
  return handle_to(watched_state(id));
}

std::vector<job_report> job_service::list() const {
  std::vector<job_report> reports;
  for (auto& record : records_.list().get())
    reports.push_back(std::move(record.report));
  return reports;
}

future<job_report> job_service::report(job_id id) {
  return records_.inspect(id).then([](job_record record) { return std::move(record.report); });
}

future<bool> job_service::cancel(job_id id) {
  const auto recorded = records_.amend(id, {job_cancellation{}});
  recorded->when_done(nullptr, [this, id] { book_.watch(id); });
  return future{recorded}.then([](const job_record& record) {
    return record.report.failure && record.report.failure->code() == errc::cancelled;
  });
}

future<void> job_service::started(const std::shared_ptr<job_state>& state) {
  return future{await_start(state)};
}

future<bool> job_service::suspend(job_id id) {
  return steer(id, {job_suspension{}}).then([this, owner = setup_.owner()](const job_report& now) {
    return await_suspension(now);
  });
}

future<bool> job_service::resume(job_id id) {
  return steer(id, {job_resumption{}}).then([this, owner = setup_.owner()](const job_report& now) {
    if (now.status != job_status::suspending)
      return known(setup_.maps.home(), now.status <= job_status::running);
    return await_suspension(now).then([this, owner, id = now.id](bool) { return resume(id); });
  });
}

future<job_report> job_service::steer(job_id id, amendment order) {
  const auto recorded = records_.amend(id, std::move(order));
  recorded->when_done(nullptr, [this, id] { book_.watch(id); });
  return future{recorded}.then([](job_record record) {
    if (!record.stream)
      throw error{errc::invalid_argument, "only a streaming job can be suspended or resumed"};
    return std::move(record.report);
  });
}

future<bool> job_service::await_suspension(const job_report& now) {
  if (now.status != job_status::suspending)
    return known(setup_.maps.home(), now.status == job_status::suspended);
  const auto state = watched_state(now.id);
  const auto is_suspended = [before = now.suspensions](const job_report& later) {
    return later.suspensions > before;
  };
  const auto unless_over = [state](const error& failure) {
    if (!is_over(state->report.status))
      throw error{failure};
    return false;
  };
  return future{book_.await(*state, is_suspended)}.then([] { return true; }, unless_over);
}

std::shared_ptr<job_state> job_service::watched_state(job_id id) {
  const auto fresh = new_state(id);
  const auto state = book_.enter(fresh);
  if (state == fresh)
    book_.watch(id);
  return state;
}

std::shared_ptr<promised<void>> job_service::await_start(const std::shared_ptr<job_state>& state) {
  return book_.await(*state, [](const job_report& now) {
    return now.snapshots != 0 || now.status == job_status::completed;
  });
}

void job_service::deliver(member_id from, const wire::message& message) {
  using namespace wire;
  std::visit(
      [&]<class T>(const T& content) {
        if constexpr (std::is_same_v<T, batch>) {
          if (content.channel.to_task == wire::edge::submitter)
            book_.on(from, content);
          else
            tasks_.tell({content.run, content.channel.to_task, content.channel.to}, content);
        } else if constexpr (std::is_same_v<T, credit>) {
          tasks_.tell({content.run, content.channel.from_task, content.channel.from}, content);
        } else if constexpr (one_of<T, watch_job, job_deployed, job_progress, job_saved,
                                    job_closed>) {
          send_mail(coordinator_, job_mail{from, message});
        } else if constexpr (one_of<T, deploy_job, start_job, steer_job, abort_job>) {
          send_mail(member_, job_mail{from, message});
        } else if constexpr (std::is_same_v<T, job_news>) {
          book_.on(content);
        } else {
          throw error{errc::serialization_failed, "it sent a message that has no place here"};
        }
      },
      message);
}

void job_service::tell_both(const auto& news) const {
  send_mail(coordinator_, news);
  send_mail(member_, news);
}

void job_service::follow(const map_version& map) {
  post_.drop_absent(*map);
  tell_both(map);
  book_.follow(map);
}

void job_service::on_link_up(member_id peer) {
  post_.on_link_up(peer);
  tell_both(link_change{peer, true});
  book_.on_link_up(peer);
}

void job_service::on_link_down(member_id peer) {
  post_.on_link_down(peer);
  tell_both(link_change{peer, false});
}

void job_service::on_stranded() {
  book_.give_up(std::nullopt,
                {errc::member_lost,
                 "this node has long reached no majority, so it cannot tell how the job goes on; "
                 "once it does, ask find_job()",
                 outcome::unknown});
}

void job_service::close() {
  book_.close();
  tell_both(stop_order{});
}

std::shared_ptr<job_state> job_service::new_state(job_id id) const {
  auto state = std::make_shared<job_state>();
  state->id = id;
  state->home = setup_.maps.home();
  return state;
}

job job_service::handle_to(std::shared_ptr<job_state> state) {
  return {{setup_.owner(), this}, std::move(state)};
}

} // namespace partita::detail
