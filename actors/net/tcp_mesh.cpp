#include "partita/actors/net/tcp_mesh.hpp"

#include "partita/actors/futures/this_thread.hpp"
#include "partita/actors/net/doorway.hpp"
#include "partita/actors/net/event_pump.hpp"
#include "partita/actors/net/link.hpp"
#include "partita/cluster/formation.hpp"

#include <boost/asio/post.hpp>
#include <spdlog/logger.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <thread>

namespace partita::detail {
namespace {

constexpr std::chrono::seconds greeting_timeout{5};

class mesh final : public tcp_mesh, private link::owner {
public:
  mesh(const config& settings, member_id self)
      : log_(settings.logger),
        deadline_(std::chrono::steady_clock::now() + settings.join_timeout),
        addresses_(resolve_addresses(io_, settings)),
        acceptor_(listen_at(io_, addresses_.listen)),
        formation_(settings.cluster_name, settings.partitions, seed_names(), addresses_.own_index,
                   self),
        peers_(formation_.size()) {
    accept_all(io_, acceptor_, [this](auto socket) { welcome(std::move(socket), std::nullopt); });
    for (std::size_t index = 0; index < addresses_.own_index; ++index)
      call(index, false);
    thread_ = std::thread{[this] { run(); }};
  }
  mesh(const mesh&) = delete;
  mesh& operator=(const mesh&) = delete;
  ~mesh() override { stop(); }

  std::vector<member> meet() override {
    wait_until([&] { return formation_.is_complete(); });
    return formation_.members();
  }

  void serve(listener& member, const std::vector<type_id>& types) override {
    asio::post(io_, [this, &member, types] {
      listener_ = &member;
      for (const auto& each : peers_)
        if (each.line)
          each.line->send(wire::ready{types});
      flush();
      note_ready(peers_[addresses_.own_index], types);
    });
    wait_until([&] {
      return std::ranges::all_of(peers_, [](const peer& p) { return p.types.has_value(); });
    });
    log_->info("{} has joined {} members", seed_names()[addresses_.own_index], peers_.size());
  }

  void send(member_id to, const wire::message& what) override {
    const auto* receiver = find(to);
    if (receiver == nullptr)
      return;
    receiver->line->send(what);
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

  bool has_room_for(member_id who) const noexcept override {
    const auto* receiver = find(who);
    return receiver != nullptr && receiver->line->has_room();
  }

  bool knows(member_id who, type_id type) const noexcept override {
    const auto* holder = find(who);
    return holder != nullptr && holder->types && std::ranges::binary_search(*holder->types, type);
  }

  void flush() noexcept override {
    if (gathered_.load() != 0)
      gathered_ = 0;
    for (const auto& each : peers_)
      if (each.line)
        each.line->flush();
  }

  void stop() override {
    if (!thread_.joinable())
      return;
    io_.stop();
    thread_.join();
    flush();
    boost::system::error_code ignored;
    std::ignore = acceptor_.close(ignored);
    for (const auto& each : peers_)
      if (each.line)
        each.line->shut_down();
    for (const auto& each : strangers_)
      each.line->shut_down();
  }

private:
  /// Once the formation is complete, nothing of it changes but that `types` arrives, and that only
  /// before `serve` returns. So other threads read it without a lock.
  struct peer {
    member_id id{};
    std::shared_ptr<link> line;
    std::optional<std::vector<type_id>> types;
  };

  /// A connection whose other side has not said who it is.
  struct stranger {
    std::shared_ptr<link> line;
    /// The seed that this member dialled.
    std::optional<std::size_t> dialled;
  };

  std::vector<std::string> seed_names() const {
    std::vector<std::string> names;
    names.reserve(addresses_.seeds.size());
    for (const auto& seed : addresses_.seeds)
      names.push_back(to_string(seed));
    if (names.empty())
      names.push_back(to_string(acceptor_.local_endpoint()));
    return names;
  }

  const peer* find(member_id who) const noexcept {
    const auto found = std::ranges::find(peers_, who, &peer::id);
    return found != peers_.end() && found->line ? &*found : nullptr;
  }

  void flush_soon() {
    if (!is_flush_due_.load() && !is_flush_due_.exchange(true))
      asio::post(io_, [this] { is_flush_due_ = false; }); // the thread flushes after it
  }

  void run() {
    current_duty = duty::shared;
    const corked flushed_by_hand{this};
    for (event_pump events{io_}; !io_.stopped();) {
      try {
        events.drain();
        flush();
      } catch (...) {
        log_->error("the links' thread goes on after an error: {}",
                    current_error(errc::closed).what());
      }
    }
  }

  void wait_until(const auto& is_reached) {
    std::unique_lock lock{mutex_};
    changed_.wait_until(lock, deadline_, [&] { return fatal_ || is_reached(); });
    if (is_reached() && !fatal_)
      return;
    auto why = fatal_.value_or(
        formation_.is_complete()
            ? "some members did not reach each other in time"
            : fmt::format("no member answered at {} in time; start them, or raise join_timeout",
                          fmt::join(formation_.missing(), ", ")));
    if (!fatal_ && !last_refusal_.empty())
      why += " (" + last_refusal_ + ")";
    throw error{errc::join_failed, "the cluster did not form: " + why};
  }

  void call(std::size_t index, bool is_retry) {
    dial(io_, addresses_.seeds[index], is_retry,
         [this, index](auto socket) { welcome(std::move(socket), index); });
  }

  void welcome(asio::ip::tcp::socket socket, std::optional<std::size_t> dialled) {
    if (strangers_.size() >= limits::strangers + addresses_.own_index)
      strangers_.front().line->close("too many connections have not said who they are");
    const auto line = std::make_shared<link>(std::move(socket), static_cast<link::owner&>(*this));
    strangers_.push_back({line, dialled});
    after(io_, greeting_timeout, [this, weak = std::weak_ptr{line}] {
      if (const auto slow = weak.lock(); slow && stranger_on(*slow) != strangers_.end())
        slow->close("it did not say who it is");
    });
    if (dialled)
      greet(*line);
    line->start();
  }

  void greet(link& line) const {
    line.send(formation_.own_hello());
    line.flush();
  }

  std::list<stranger>::iterator stranger_on(const link& line) {
    return std::ranges::find(strangers_, &line, [](const stranger& s) { return s.line.get(); });
  }

  std::vector<peer>::iterator peer_on(const link& line) {
    return std::ranges::find(peers_, &line, [](const peer& p) { return p.line.get(); });
  }

  void on_frames(link& from, std::span<const std::string_view> payloads) override {
    const auto sender = peer_on(from);
    if (sender == peers_.end())
      return on_greeting(from, wire::read_message(payloads.front()));
    if (!sender->types) {
      on_ready(*sender, wire::read_message(payloads.front()));
      payloads = payloads.subspan(1);
    }
    if (listener_ != nullptr)
      listener_->on_frames(sender->id, payloads);
    else if (!payloads.empty())
      throw error{errc::join_failed, "it spoke before the cluster had formed"};
  }

  void on_ready(peer& sender, const wire::message& message) {
    const auto* ready = std::get_if<wire::ready>(&message);
    if (ready == nullptr)
      throw error{errc::join_failed, "it spoke before it was ready"};
    note_ready(sender, ready->types);
  }

  void note_ready(peer& who, const std::vector<type_id>& types) {
    const std::scoped_lock lock{mutex_};
    who.types = types;
    changed_.notify_all();
  }

  void on_greeting(link& from, const wire::message& message) {
    const auto who = stranger_on(from);
    if (const auto* rejection = std::get_if<wire::rejection>(&message);
        rejection != nullptr && who->dialled)
      return from.close("it refused this member: " + in_quotes(rejection->reason));
    const auto* hello = std::get_if<wire::hello>(&message);
    if (hello == nullptr)
      throw error{errc::join_failed, "it did not begin with a greeting"};

    std::unique_lock lock{mutex_};
    if (const auto reason = formation_.admit(*hello))
      throw error{errc::join_failed, *reason};
    const auto predecessor = std::exchange(peers_[hello->index], {hello->id, who->line, {}}).line;
    changed_.notify_all();
    lock.unlock();
    if (predecessor)
      predecessor->shut_down();
    from.trust();
    if (!who->dialled)
      greet(from);
    strangers_.erase(who);
  }

  void on_closed(link& which, const std::string& fault) override {
    if (const auto who = stranger_on(which); who != strangers_.end()) {
      const auto dialled = who->dialled;
      strangers_.erase(who);
      on_stranger_closed(which, dialled, fault);
    } else if (const auto member = peer_on(which); member != peers_.end()) {
      on_peer_closed(static_cast<std::size_t>(member - peers_.begin()), fault);
    }
  }

  void on_stranger_closed(const link& line, std::optional<std::size_t> dialled,
                          const std::string& fault) {
    if (dialled && !line.has_spoken())
      return call(*dialled, true);
    if (!fault.empty() || line.has_spoken())
      log_->warn("closed the connection with {}: {}", line.remote(),
                 fault.empty() ? "it left before it said who it is" : fault);
    const std::scoped_lock lock{mutex_};
    if (!fault.empty())
      last_refusal_ = fmt::format("{}: {}", line.remote(), fault);
    if (dialled)
      fatal_ = fmt::format("{}: {}", line.remote(), fault);
    changed_.notify_all();
  }

  void on_peer_closed(std::size_t index, const std::string& fault) {
    auto& gone = peers_[index];
    const auto name = to_string(member{gone.id, index, seed_names()[index]});
    std::unique_lock lock{mutex_};
    if (!formation_.is_complete()) {
      formation_.forget(index);
      gone = {};
      if (index < addresses_.own_index)
        call(index, true);
    } else if (!gone.types || listener_ == nullptr) {
      fatal_ =
          fmt::format("{} left while it was forming{}{}", name, fault.empty() ? "" : ": ", fault);
      changed_.notify_all();
    } else {
      lock.unlock();
      log_->warn("lost {}: {}", name, fault.empty() ? "it closed the connection" : fault);
      listener_->on_lost(gone.id);
    }
  }

  const std::shared_ptr<spdlog::logger> log_;
  const instant deadline_;
  asio::io_context io_{1};
  const address_plan addresses_;
  asio::ip::tcp::acceptor acceptor_;
  std::atomic<bool> is_flush_due_{false};
  /// Calls since the last flush.
  std::atomic<std::size_t> gathered_{0};

  // The reading thread's own.
  std::list<stranger> strangers_;
  listener* listener_ = nullptr;

  // What the node's constructor waits for. Only the reading thread writes it.
  std::mutex mutex_;
  std::condition_variable changed_;
  formation formation_;
  std::vector<peer> peers_;
  std::optional<std::string> fatal_;
  std::string last_refusal_;

  std::thread thread_;
};

} // namespace

std::unique_ptr<tcp_mesh> open_tcp_mesh(const config& settings, member_id self) {
  return std::make_unique<mesh>(settings, self);
}

} // namespace partita::detail
