#include "partita/actors/node.hpp"

#include "partita/actors/admin/metrics.hpp"
#include "partita/actors/admin/types.hpp"
#include "partita/actors/net/etcd.hpp"
#include "partita/actors/net/tcp_mesh.hpp"
#include "partita/actors/runtime/runtime.hpp"

#include <spdlog/logger.h>

#include <thread>

namespace partita {
namespace detail {

/// The actor system of a node that was given none.
struct own_system {
  own_system() : system((configure(settings), settings)) {}

  static std::unique_ptr<own_system> make() {
    const passing_visit visit;
    return std::make_unique<own_system>();
  }

  caf::actor_system_config settings;
  caf::actor_system system;
};

} // namespace detail

class node::parts {
public:
  parts(caf::actor_system* given, config settings)
      : own_(given != nullptr ? nullptr : detail::own_system::make()),
        system(given != nullptr ? *given : own_->system) {
    if (!detail::is_configured(system))
      throw error{errc::not_configured, "call partita::configure(config) before you make the "
                                        "caf::actor_system from that config"};
    start(detail::checked(std::move(settings)));
  }
  parts(caf::actor_system& given, std::shared_ptr<detail::runtime> running)
      : system(given), member(std::move(running)) {}
  parts(const parts&) = delete;
  parts& operator=(const parts&) = delete;
  ~parts() {
    member->leave();
    metrics_.reset();
    member->stop();
    if (own_)
      warn_of_living_actors();
  }

  /// A thread that the actors need cannot wait for them, so another does.
  static void dispose(parts* ended) {
    if (detail::may_block())
      delete ended;
    else if (ended->own_)
      std::thread{[ended] { delete ended; }}.detach();
    else
      dispose_before_the_end_of(ended->system, ended);
  }

private:
  /// The first count keeps the user's scheduler running, and the second the registry alive.
  static void dispose_before_the_end_of(caf::actor_system& given, parts* ended) {
    given.registry().inc_running();
    given.inc_detached_threads();
    std::thread{[&given, ended] {
      delete ended;
      given.registry().dec_running();
      given.dec_detached_threads();
    }}.detach();
  }

  /// The end of an actor system waits for them, with no word.
  void warn_of_living_actors() const {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    for (; system.registry().running() != 0; std::this_thread::sleep_for(1ms))
      if (std::chrono::steady_clock::now() > deadline)
        return member->settings().logger->warn(fmt::format(
            "the node waits for {} of your actors to end; send them caf::anon_send_exit first",
            system.registry().running()));
  }

  void start(config settings) {
    detail::register_types(settings.libraries);
    detail::catalog types;
    auto time = detail::make_system_timekeeper();
    const member_id self{time->random() | 1U};
    auto tcp = settings.listen.empty() && settings.role != role::client
                   ? detail::tcp_links{}
                   : detail::open_tcp(settings, self, types.ids());
    partita::member own{self, 0, tcp.address, settings.name, settings.zone, settings.role};
    auto keeper = settings.etcd.empty() ? nullptr : detail::open_etcd(settings, own);
    const auto cores = std::max(1U, std::thread::hardware_concurrency());
    member = std::make_shared<detail::runtime>(
        system,
        detail::runtime::setup{std::move(settings), std::move(types), std::move(own),
                               std::move(tcp.seeds), cores, std::move(time), std::move(tcp.data),
                               std::move(tcp.control), std::move(keeper)});
    try {
      if (!member->settings().metrics.empty())
        metrics_ = detail::serve_metrics(*member);
      member->join();
    } catch (...) {
      metrics_.reset();
      member->stop();
      throw;
    }
  }

  std::unique_ptr<detail::own_system> own_;
  std::unique_ptr<detail::http_server> metrics_;

public:
  caf::actor_system& system;
  std::shared_ptr<detail::runtime> member;
};

node::node(config settings) : parts_(new parts{nullptr, std::move(settings)}, parts::dispose) {}

node::node(caf::actor_system& system, config settings)
    : parts_(new parts{&system, std::move(settings)}, parts::dispose) {}

node::node(std::shared_ptr<detail::runtime> running, caf::actor_system& system)
    : parts_(new parts{system, std::move(running)}, parts::dispose) {}

node::node(node&&) noexcept = default;
node& node::operator=(node&&) noexcept = default;
node::~node() = default;

job node::submit(const dag& graph, job_options options) const {
  return own().member->jobs().submit(graph, std::move(options));
}

std::vector<job_report> node::jobs() const {
  return own().member->jobs().list();
}

job node::find_job(job_id id) const {
  return own().member->jobs().find(id);
}

member node::self() const {
  const auto& own_member = own().member->own_member();
  const auto all = members();
  const auto listed = std::ranges::find(all, own_member);
  return listed != all.end() ? *listed : own_member;
}

std::vector<member> node::members() const {
  return own().member->map()->members();
}

partition_table node::table() const {
  return own().member->map()->table();
}

health node::health() const {
  return own().member->health();
}

subscription node::watch_members(std::function<void(const member_event&)> on_event) const {
  return own().member->watch(std::move(on_event));
}

bool node::leave() const {
  if (!detail::may_block())
    detail::refuse_blocking("leaving the cluster", outcome::not_applied);
  const bool has_left = own().member->leave();
  own().member->close();
  return has_left;
}

std::size_t node::reset_lost_partitions() const {
  return own().member->reset_lost_partitions();
}

void node::recover_majority() const {
  own().member->recover_majority();
}

copies_report node::verify_copies(std::string_view map_name) const {
  return detail::compare_copies(own().member->existing_map(map_name));
}

std::size_t node::size_of(std::string_view map_name) const {
  return detail::submit_count(own().member->existing_map(map_name), detail::manner::blocking)
      ->take();
}

statistics node::stats() const {
  return own().member->stats();
}

caf::actor_system& node::system() const {
  return own().system;
}

const node::parts& node::own() const {
  if (!parts_)
    throw error{errc::closed, "the node was moved from"};
  return *parts_;
}

detail::map_opener& node::opener() const {
  return *own().member;
}

} // namespace partita
