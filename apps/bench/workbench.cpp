#include "workbench.hpp"

#include "jobs.hpp"
#include "operations.hpp"

#include <sstream>
#include <thread>

namespace partita::apps {
namespace {

template <class K, class V>
class typed_workbench final : public workbench {
public:
  typed_workbench(const node& from, const traffic& how)
      : from_(from), how_(how), data_(from, how), operations_(basic_operations(data_)) {
    if constexpr (std::is_same_v<decltype(data_), city_set>)
      operations_.merge(city_operations(data_));
  }

  void load() override {
    data_.load();
    total_ = data_.size() * (data_.size() - 1) / 2;
    if constexpr (std::is_same_v<decltype(data_), city_set>)
      if (is_listening())
        listen();
  }

  tally run(clock::time_point until) override {
    auto beside = std::async(std::launch::async, [&] { return work_beside(until); });
    auto made = operations_.at(how_["operation"])(from_, how_, until);
    total_ += beside.get() + made.calls * growth_by(how_["operation"], data_.size()).value_or(0);
    if (is_listening())
      for (unheard_ += made.calls; unheard_ != 0; made.end = clock::now()) {
        require(clock::now() < until + std::chrono::minutes{1}, "the listener has missed events");
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
      }
    return made;
  }

  void churn() override {
    constexpr std::size_t generations = 3;
    const auto size = data_.size();
    const auto key = [](std::size_t n) { return key_with<K>(static_cast<std::int64_t>(n)); };
    const auto& entries = data_.map_of(0);
    for (std::size_t n = 0; n < generations * size; ++n) {
      entries.remove(key(n));
      entries.put(key(n + size), data_.value(0));
    }
    for (auto n = generations * size; n < (generations + 1) * size; ++n)
      if (n % 10 != 0)
        entries.remove(key(n));
    total_ = 0;
  }

  void check() const override {
    const auto found = data_.total();
    if (growth_by(how_["operation"], 0) && how_["map"] != "cache" &&
        std::cmp_not_equal(found, total_))
      throw std::runtime_error{fmt::format("the counts add up to {}, and not {}", found, total_)};
  }

  void destroy() override {
    listener_ = {};
    operations_.clear();
    data_.destroy();
  }

private:
  bool is_listening() const { return how_["beside"].ends_with("listener"); }

  void listen() {
    const auto all = data_.map_of(0).changes();
    const auto hear = [this](const event<K, V>& e) {
      if (e.old_value && e.value && e.old_value->population + 1 == e.value->population)
        --unheard_;
    };
    if (how_["beside"] == "listener") {
      listener_ = all.listen(hear);
      return;
    }
    std::promise<listener> made;
    from_.system().spawn(
        [&](caf::event_based_actor* self) { made.set_value(all.listen(self, hear)); });
    listener_ = made.get_future().get();
    listener_.started().get();
  }

  /// Gives what that adds to the total.
  std::size_t work_beside(clock::time_point until) const {
    if (how_["beside"] == "job") {
      std::istringstream description{"group-by 500000"};
      time_job(from_, description, until);
    } else if (how_["beside"] == "scan") {
      std::istringstream words{usual_traffic + std::string{" way=threads callers=1 entries=1"}};
      return data_.size() *
             operations_.at("execute-on-entries")(from_, traffic{words}, until).calls;
    }
    return 0;
  }

  const node& from_;
  traffic how_;
  data_set<K, V> data_;
  drivers operations_;
  /// What the counts add up to.
  std::size_t total_ = 0;
  std::atomic<std::size_t> unheard_{0};
  listener listener_;
};

} // namespace

std::unique_ptr<workbench> make_workbench(const node& from, const traffic& how) {
  if (how["data"] == "integers")
    return std::make_unique<typed_workbench<std::int64_t, std::int64_t>>(from, how);
  if (how["data"] == "composite")
    return std::make_unique<typed_workbench<address, city>>(from, how);
  if (how["data"] == "nested")
    return std::make_unique<typed_workbench<std::string, order>>(from, how);
  return std::make_unique<typed_workbench<std::string, city>>(from, how);
}

} // namespace partita::apps
