// /partita/maps/CLUSTER holds the cluster map. /partita/members/CLUSTER/ID holds a member's
// address, under a lease that it renews.

#include "partita/actors/net/etcd.hpp"

#include "partita/actors/net/http.hpp"
#include "partita/messages/stored_map.hpp"

#include <nlohmann/json.hpp>
#include <openssl/evp.h>
#include <spdlog/logger.h>

#include <condition_variable>
#include <ranges>
#include <thread>

namespace partita::detail {
namespace {

using nlohmann::json;

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::string from_base64(const std::string& text) {
  std::string bytes(text.size(), '\0');
  const auto size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                    reinterpret_cast<const unsigned char*>(text.data()),
                                    static_cast<int>(text.size()));
  bytes.resize(static_cast<std::size_t>(std::max(size - std::ranges::count(text, '='), 0L)));
  return bytes;
}

/// The gateway writes 64 bits as text, and leaves zeros out.
std::uint64_t number_in(const json& object, const char* name) {
  return std::stoull(object.value(name, "0"));
}

/// The requests of one node, each of which waits for its answer and may throw.
class etcd_session {
public:
  etcd_session(const config& settings, member self)
      : self_(std::move(self)),
        map_key_(to_base64("/partita/maps/" + settings.cluster_name)),
        members_("/partita/members/" + settings.cluster_name),
        life_(std::chrono::ceil<std::chrono::seconds>(settings.failure_timeout)),
        user_(settings.etcd_user),
        password_(settings.etcd_password) {
    for (const auto& url : settings.etcd)
      endpoints_.emplace_back(url, settings);
  }

  /// Enough to try each endpoint, and the first anew.
  std::size_t attempts() const noexcept { return endpoints_.size() + 1; }

  /// Gives what is wrong with each endpoint that has failed since the last success.
  std::string try_another(const std::string& why) {
    failures_[current_] = why;
    current_ = (current_ + 1) % endpoints_.size();
    token_.clear();
    return fmt::to_string(fmt::join(failures_ | std::views::values, "; "));
  }

  void show_life() {
    if (self_.address.empty() ||
        (!lease_.empty() &&
         number_in(call("lease/keepalive", {{"ID", lease_}}).at("result"), "TTL") != 0))
      return;
    const std::string granted = call("lease/grant", {{"TTL", life_.count()}}).at("ID");
    call("kv/put",
         {{"key", to_base64(fmt::format("{}/{:016x}", members_, fmt::underlying(self_.id)))},
          {"value", to_base64(self_.address)},
          {"lease", granted}});
    lease_ = granted;
  }

  void resign() {
    if (!lease_.empty())
      call("lease/revoke", {{"ID", lease_}});
  }

  /// One transaction. If the map is at `revision`, it writes `next` unless that is null, and
  /// otherwise it fetches the map.
  keeper::reading transact(std::uint64_t revision, const map_version& next) {
    const json list{
        {"request_range",
         {{"key", to_base64(members_ + '/')}, {"range_end", to_base64(members_ + '0')}}}};
    const json unchanged{
        {"key", map_key_}, {"target", "MOD"}, {"mod_revision", std::to_string(revision)}};
    auto success = json::array({list});
    if (next)
      success.push_back(
          {{"request_put", {{"key", map_key_}, {"value", to_base64(to_stored(*next))}}}});
    const json fetch{{"request_range", {{"key", map_key_}}}};
    const auto answer = call("kv/txn", {{"compare", json::array({unchanged})},
                                        {"success", success},
                                        {"failure", json::array({list, fetch})}});
    const auto rows = [&](std::size_t index) {
      return answer.at("responses").at(index).at("response_range").value("kvs", json::array());
    };
    failures_.clear();
    const bool has_succeeded = answer.value("succeeded", false);
    if (!has_succeeded)
      take_map(rows(1));
    else if (next)
      latest_ = {next, number_in(answer.at("header"), "revision")};
    keeper::reading made{{}, false, has_succeeded && next, latest_.first, latest_.second, {}};
    for (const auto& row : rows(0))
      made.living.emplace(member_id{std::stoull(
                              from_base64(row.at("key")).substr(members_.size() + 1), nullptr, 16)},
                          from_base64(row.at("value")));
    return made;
  }

  std::uint64_t revision() const noexcept { return latest_.second; }

private:
  void take_map(const json& rows) {
    if (rows.empty())
      latest_ = {};
    else
      latest_ = {
          std::make_shared<const cluster_map>(from_stored(from_base64(rows[0].value("value", "")))),
          number_in(rows[0], "mod_revision")};
  }

  json call(const std::string& method, const json& request) {
    if (!user_.empty() && token_.empty())
      token_ = post("auth/authenticate", {{"name", user_}, {"password", password_}}).at("token");
    return post(method, request);
  }

  json post(const std::string& method, const json& request) {
    const auto [status, body] = endpoints_[current_].post(
        "/v3/" + method, request.dump(-1, ' ', false, json::error_handler_t::replace), token_);
    auto answer = json::parse(body, nullptr, false);
    if (status != 200 || !answer.is_object() || answer.contains("error"))
      throw error{
          errc::member_lost,
          fmt::format("it answered {} with {} {}", method, status,
                      in_quotes(answer.contains("message") ? answer["message"].get<std::string>()
                                                           : body.substr(0, 200)))};
    return answer;
  }

  const member self_;
  const std::string map_key_;
  const std::string members_;
  const std::chrono::seconds life_;
  const std::string user_;
  const std::string password_;
  std::vector<http_client> endpoints_;
  std::size_t current_ = 0;
  std::map<std::size_t, std::string> failures_;
  std::string token_;
  std::string lease_;
  std::pair<map_version, std::uint64_t> latest_;
};

class etcd_keeper final : public keeper {
public:
  etcd_keeper(const config& settings, const member& self)
      : log_(settings.logger),
        self_(self.id),
        period_(settings.failure_timeout / 4),
        session_(settings, self) {}

  void watch(std::function<void(const reading&)> watcher) override {
    thread_ = std::jthread{[this, watcher = std::move(watcher)](const std::stop_token& stop) {
      while (const auto next = wait_for_work(stop))
        watcher(carry_out(*next, stop));
      try {
        if (!is_failing_)
          session_.resign();
      } catch (...) {
        log_->info("its lease in etcd is left to run out");
      }
    }};
  }

  void read() override {
    const std::scoped_lock lock{mutex_};
    is_wanted_ = true;
    changed_.notify_one();
  }

  void compare_and_set(std::uint64_t revision, map_version next) override {
    const std::scoped_lock lock{mutex_};
    write_ = {revision, std::move(next)};
    changed_.notify_one();
  }

  void stop() override { thread_ = {}; }

private:
  using clock = std::chrono::steady_clock;

  /// With no map, it only reads.
  struct order {
    std::uint64_t revision = 0;
    map_version map;
  };

  std::optional<order> wait_for_work(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    changed_.wait_until(lock, stop, next_pulse_,
                        [&] { return write_.map || (is_wanted_ && !is_failing_); });
    is_wanted_ = false;
    return stop.stop_requested() ? std::nullopt : std::optional{std::exchange(write_, {})};
  }

  reading carry_out(const order& next, const std::stop_token& stop) {
    const bool is_pulse = clock::now() >= next_pulse_;
    reading made;
    // A write that is tried again finds its own revision gone, and is answered as one that lost.
    for (auto left = session_.attempts(); left != 0 && !stop.stop_requested(); --left) {
      try {
        if (is_pulse)
          session_.show_life();
        made = session_.transact(next.map ? next.revision : session_.revision(), next.map);
        break;
      } catch (...) {
        made.failure = session_.try_another(current_error(errc::member_lost).what());
      }
    }
    made.answers_write = next.map != nullptr;
    if (is_pulse)
      next_pulse_ = clock::now() + period_;
    if (made.failure && !is_failing_)
      log_->warn(fmt::format("no node can join or be voted out while etcd cannot be used: {}",
                             *made.failure));
    else if (!made.failure && is_failing_)
      log_->info("etcd answers again");
    is_failing_ = made.failure.has_value();
    if (!is_failing_)
      note(made.map);
    return made;
  }

  void note(const map_version& held) {
    const auto before = std::exchange(seen_, held);
    if (before && before->is_present(self_) &&
        (!held || held->id != before->id || held->version < before->version))
      log_->warn("etcd has lost the cluster's map, so no node can join or be voted out until the "
                 "majority is recovered on one member");
  }

  const std::shared_ptr<spdlog::logger> log_;
  const member_id self_;
  const std::chrono::milliseconds period_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool is_wanted_ = false;
  order write_;

  // The thread's own.
  etcd_session session_;
  clock::time_point next_pulse_;
  bool is_failing_ = false;
  map_version seen_;

  std::jthread thread_;
};

} // namespace

std::shared_ptr<keeper> open_etcd(const config& settings, const member& self) {
  return std::make_shared<etcd_keeper>(settings, self);
}

} // namespace partita::detail
