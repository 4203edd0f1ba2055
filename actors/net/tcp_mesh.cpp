#include "partita/actors/net/tcp_mesh.hpp"

#include "partita/actors/futures/this_thread.hpp"
#include "partita/actors/net/doorway.hpp"
#include "partita/actors/net/event_pump.hpp"
#include "partita/actors/net/outlet.hpp"
#include "partita/actors/net/stranger_log.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <spdlog/logger.h>

#include <thread>

namespace partita::detail {
namespace {

constexpr std::chrono::seconds greeting_timeout{5};

/// Throws unless the two may be linked.
void check_match(const wire::hello& other, const wire::hello& own) {
  const auto refuse_both = [](std::string_view what, const auto& its, const auto& ours) {
    throw error{
        errc::join_failed,
        fmt::format("the {} differ: the one that dials has {}, and the other {}", what, its, ours)};
  };
  if (other.cluster != own.cluster && !other.cluster.empty() && !own.cluster.empty())
    refuse_both("cluster names", excerpt(other.cluster), excerpt(own.cluster));
  if (other.partitions != own.partitions && other.partitions != 0 && own.partitions != 0)
    refuse_both("numbers of partitions", other.partitions, own.partitions);
  if (other.id == own.id || other.id == member_id{})
    throw error{errc::join_failed,
                "a seed is this node under another address; set advertise to it"};
}

/// The links of one plane. Whoever dials says `hello`, the other answers with its own, and then
/// each says `ready`.
class mesh final : public transport, private link::owner {
public:
  mesh(const config& settings, std::shared_ptr<const tls_identity> tls, wire::hello own,
       std::vector<type_id> types)
      : log_(settings.logger),
        tls_(std::move(tls)),
        patience_(3 * settings.failure_timeout),
        own_(std::move(own)),
        ready_{std::move(types)},
        dialler_(io_, may_leave_loopback(settings),
                 [this](const std::string& address, auto socket) {
                   welcome(std::move(socket), address);
                 }) {}
  mesh(const mesh&) = delete;
  mesh& operator=(const mesh&) = delete;
  ~mesh() override { stop(); }

  asio::io_context& io() noexcept { return io_; }

  /// Gives the address. The connections that are for the data plane go to `data`.
  endpoint listen(const endpoint& address, std::shared_ptr<mesh> data) {
    data_ = std::move(data);
    acceptor_ = listen_at(io_, address);
    accept_all(io_, acceptor_, [this](auto socket) { welcome(std::move(socket), {}); });
    return acceptor_.local_endpoint();
  }

  void start(link_listener& node) override {
    listener_ = &node;
    thread_ = std::thread{[this] { run(); }};
  }

  void dial(const std::set<std::string>& addresses) override {
    asio::post(io_, [this, addresses] { dialler_.want(addresses); });
  }

  void drop(member_id peer) override {
    asio::post(io_, [this, peer] {
      flush();
      close_all([&](const session& each) { return each.peer == peer; });
    });
  }

  void set_alarm(std::chrono::milliseconds delay) override {
    asio::post(io_, [this, delay] {
      alarm_.expires_after(delay);
      alarm_.async_wait([this](const boost::system::error_code& cancelled) {
        if (!cancelled)
          listener_->on_alarm();
      });
    });
  }

  void send(member_id to, const wire::message& what) override {
    auto* out = outlets_.find(to);
    if (out == nullptr)
      return;
    out->send(to, what);
    if (!corked::holds(this))
      flush_soon();
  }

  void gather(std::size_t unanswered) override {
    constexpr std::size_t few = 8;
    constexpr std::size_t many = 64;
    const auto gathered = ++gathered_;
    if (gathered >= many)
      flush();
    else if (unanswered < gathered + few)
      flush_soon();
  }

  void flush_gathered() noexcept override {
    if (gathered_.load() != 0)
      flush();
  }

  void hurry(std::size_t unanswered) override {
    constexpr std::size_t crowd = 12;
    unanswered < crowd ? flush() : flush_soon();
  }

  bool has_room_for(member_id who) const noexcept override {
    const auto* out = outlets_.find(who);
    return out != nullptr && out->has_room();
  }

  bool knows(member_id who, type_id type) const noexcept override {
    const auto* out = outlets_.find(who);
    return out == nullptr || out->may_know(type);
  }

  void flush() noexcept override {
    if (gathered_.load() != 0)
      gathered_ = 0;
    outlets_.flush();
  }

  void stop() override {
    io_.stop();
    if (thread_.joinable())
      thread_.join();
    flush();
    boost::system::error_code ignored;
    std::ignore = acceptor_.close(ignored);
    for (const auto& each : std::exchange(sessions_, {})) {
      each.second.line->shut_down();
      if (each.second.outlet)
        outlets_.close(*each.second.outlet);
    }
  }

private:
  struct session {
    std::shared_ptr<link> line;
    /// Empty if the other side dialled.
    std::string dialled;
    std::uint64_t age = 0;
    /// Both are set once the other side has said who it is.
    member_id peer{};
    std::optional<std::size_t> outlet = {};
    bool is_ready = false;
  };

  void flush_soon() {
    if (!is_flush_due_.load() && !is_flush_due_.exchange(true))
      asio::post(io_, [this] { is_flush_due_ = false; }); // the thread flushes after it
  }

  void run() {
    current_duty = duty::shared;
    const corked flushed_by_hand{this};
    for (event_pump events{io_, own_.plane == wire::plane::data}; !io_.stopped();) {
      try {
        events.drain();
        flush();
      } catch (...) {
        log_->error(fmt::format("the links' thread goes on after an error: {}",
                                current_error(errc::closed).what()));
      }
    }
  }

  void close_all(const auto& is_due, const std::string& fault = {}) {
    std::vector<std::shared_ptr<link>> due;
    for (const auto& each : sessions_)
      if (is_due(each.second))
        due.push_back(each.second.line);
    for (const auto& line : due)
      line->close(fault);
  }

  void welcome(asio::ip::tcp::socket socket, const std::string& dialled) {
    const auto line = std::make_shared<link>(
        std::move(socket), static_cast<link::owner&>(*this),
        tls_ ? std::make_unique<tls_session>(tls_, !dialled.empty()) : nullptr);
    sessions_[line.get()] = {line, dialled, ++sessions_begun_};
    after(io_, greeting_timeout, [this, weak = std::weak_ptr{line}] {
      const auto slow = sessions_.find(weak.lock().get());
      // A node that it has dialled may only be frozen.
      if (slow != sessions_.end() && !slow->second.outlet)
        slow->second.line->close(slow->second.dialled.empty() ? "it did not say who it is" : "");
    });
    if (dialled.empty())
      limit_strangers();
    else
      line->greet(own_);
    line->start(patience_);
  }

  void limit_strangers() {
    std::map<std::uint64_t, link*> strangers;
    for (const auto& [line, each] : sessions_)
      if (!each.outlet && each.dialled.empty())
        strangers.emplace(each.age, each.line.get());
    if (strangers.size() > limits::strangers)
      strangers.begin()->second->close("too many connections have not said who they are");
  }

  void on_frames(link& from, std::span<const std::string_view> payloads) override {
    auto& sender = sessions_.at(&from);
    if (!sender.outlet)
      return on_greeting(sender, wire::read_message(payloads.front()));
    if (!sender.is_ready) {
      on_ready(sender, wire::read_message(payloads.front()));
      payloads = payloads.subspan(1);
    }
    listener_->on_frames(sender.peer, payloads);
  }

  void on_greeting(session& from, const wire::message& message) {
    if (const auto* rejection = std::get_if<wire::rejection>(&message);
        rejection != nullptr && !from.dialled.empty())
      return from.line->close("it refused this node: " + in_quotes(rejection->reason));
    const auto* hello = std::get_if<wire::hello>(&message);
    if (hello == nullptr)
      throw error{errc::join_failed, "it did not begin with a greeting"};
    check_match(*hello, own_);
    if (hello->plane == own_.plane || !data_)
      return admit(from, hello->id);
    const auto line = from.line;
    sessions_.erase(line.get());
    data_->take_over(line->move_to(data_->io_, *data_), hello->id);
  }

  void take_over(const std::shared_ptr<link>& line, member_id peer) {
    asio::post(io_, [this, line, peer] {
      admit(sessions_[line.get()] = {line, {}}, peer);
      line->start(patience_);
    });
  }

  void admit(session& from, member_id peer) {
    if (from.dialled.empty()) {
      // It would not dial if its last connection were alive.
      close_all([&](const session& each) { return each.peer == peer && each.dialled.empty(); });
      from.line->greet(own_);
    }
    from.line->trust();
    from.outlet = outlets_.open(peer, from.line, ready_);
    from.peer = peer;
  }

  void on_ready(session& from, const wire::message& message) {
    const auto* ready = std::get_if<wire::ready>(&message);
    if (ready == nullptr)
      throw error{errc::join_failed, "it spoke before it was ready"};
    outlets_[from.outlet.value_or(0)].set_types(ready->types);
    from.is_ready = true;
    listener_->on_link_up(from.peer);
  }

  void on_closed(link& which, const std::string& fault) override {
    const auto ended = std::move(sessions_.extract(&which).mapped());
    const bool is_refusal = !ended.outlet && which.has_spoken();
    const auto why = fault.empty() ? "it left before it said who it is" : fault;
    const bool is_news = ended.dialled.empty() || dialler_.on_closed(ended.dialled, is_refusal);
    if (is_news && (is_refusal || (!fault.empty() && ended.dialled.empty())))
      closings_.warn(which.remote(), why);
    if (is_refusal && !ended.dialled.empty())
      listener_->on_refused(ended.dialled, why);
    if (!ended.outlet)
      return;
    outlets_.close(*ended.outlet);
    const bool has_another = std::ranges::any_of(sessions_, [&](const auto& each) {
      return each.second.peer == ended.peer && each.second.is_ready;
    });
    // On the control plane, a link that is down means a node that is gone.
    if (ended.is_ready && (!has_another || own_.plane == wire::plane::data))
      listener_->on_link_down(ended.peer);
    if (has_another)
      listener_->on_link_up(ended.peer);
  }

  const std::shared_ptr<spdlog::logger> log_;
  const std::shared_ptr<const tls_identity> tls_;
  const std::chrono::milliseconds patience_;
  const wire::hello own_;
  const wire::ready ready_;
  asio::io_context io_{1};
  outlet_set outlets_;
  std::atomic<bool> is_flush_due_{false};
  /// Calls since the last flush.
  std::atomic<std::size_t> gathered_{0};

  // The reading thread's own.
  asio::ip::tcp::acceptor acceptor_{io_};
  asio::steady_timer alarm_{io_};
  dialler dialler_;
  stranger_log closings_{*log_};
  std::map<const link*, session> sessions_;
  std::uint64_t sessions_begun_ = 0;
  link_listener* listener_ = nullptr;
  std::shared_ptr<mesh> data_;

  std::thread thread_;
};

} // namespace

tcp_links open_tcp(const config& settings, member_id self, const std::vector<type_id>& types) {
  const auto tls = has_tls(settings) ? std::make_shared<const tls_identity>(settings) : nullptr;
  const auto open = [&](wire::plane plane, std::vector<type_id> announced) {
    const wire::hello own{settings.cluster_name, static_cast<std::uint32_t>(settings.partitions),
                          self, plane};
    return std::make_shared<mesh>(settings, tls, own, std::move(announced));
  };
  const auto data = open(wire::plane::data, types);
  const auto control = open(wire::plane::control, {});
  const auto plan = resolve_addresses(control->io(), settings);
  tcp_links made{{}, {}, data, control};
  if (plan.listen) {
    const auto bound = control->listen(*plan.listen, data);
    made.address = to_string(plan.advertised.value_or(bound));
  }
  for (const auto& seed : plan.seeds)
    made.seeds.push_back(to_string(seed));
  std::ranges::sort(made.seeds);
  return made;
}

} // namespace partita::detail
