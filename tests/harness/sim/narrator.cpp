#include "partita/harness/sim/narrator.hpp"

#include <boost/mp11/algorithm.hpp>
#include <fmt/format.h>

namespace partita::detail {
namespace {

std::string about_answer(const wire::answer& answer) {
  switch (answer.verdict) {
  case wire::verdict::failed:
    return fmt::format("failed: {}", from_bytes<error>(answer.bytes.bytes).what());
  case wire::verdict::later:
    return "turned away";
  default:
    return answer.next == end_of_work ? "done" : "one slice done";
  }
}

std::string about_run(wire::run_id run) {
  return fmt::format(" (job {:04x}, run {})", static_cast<std::uint16_t>(run.job), run.number);
}

/// Whatever the rarer messages have of a partition, a job and a failure.
std::string about_fields(const auto& message) {
  std::string text;
  if constexpr (requires { message.chain; })
    text += fmt::format(" (partition {})", message.chain.partition);
  if constexpr (requires { message.job; })
    text += fmt::format(" (job {:04x})", static_cast<std::uint16_t>(message.job));
  if constexpr (requires { message.run; })
    text += about_run(message.run);
  if constexpr (requires { message.plan; })
    text += about_run(message.plan.run);
  if constexpr (requires { message.is_last; })
    text += fmt::format(": {} items on edge {}{}", message.count, message.channel.edge,
                        message.is_last ? ", and its end" : "");
  if constexpr (requires { message.barrier; })
    text += message.barrier != 0 ? fmt::format(", and barrier {}", message.barrier) : "";
  if constexpr (requires { message.step; })
    text += fmt::format(": {}", std::array{"save", "save the last", "commit", "finish after"}.at(
                                    fmt::underlying(message.step)));
  if constexpr (requires { message.snapshot; })
    text += fmt::format(" snapshot {}", message.snapshot);
  if constexpr (requires { message.failure; }) {
    if (message.failure)
      text += fmt::format(": {}", message.failure->what());
  }
  return text;
}

template <class Variant>
const std::vector<std::string>& names_in() {
  static const auto names = [] {
    std::vector<std::string> all;
    boost::mp11::mp_for_each<Variant>([&]<class T>(const T&) {
      const auto name = display_name(type_tag::of<T>());
      all.push_back(name.substr(name.rfind(':') + 1));
    });
    return all;
  }();
  return names;
}

} // namespace

std::vector<std::string> narrator::kinds() {
  auto all = names_in<wire::message>();
  std::ranges::copy(names_in<wire::control::content>(), std::back_inserter(all));
  for (const auto* unseen : {"hello", "rejection", "ready", "control", "heartbeat", "knock",
                             "referral", "inquiry", "bulletin"})
    std::erase(all, unseen);
  return all;
}

const std::string& narrator::kind_of(const wire::message& message) {
  if (const auto* control = std::get_if<wire::control>(&message))
    return names_in<wire::control::content>()[control->what.index()];
  return names_in<wire::message>()[message.index()];
}

std::string narrator::tell(const wire::message& message) {
  if (kind_of(message) == "standing")
    return {};
  const auto rest = [&]<class T>(const T& content) -> std::string {
    if constexpr (requires { this->about(content); })
      return this->about(content);
    else if constexpr (std::is_same_v<T, wire::reply>)
      return fmt::format(" {} (partition {}, call {})", about_answer(content.answer),
                         content.chain.partition, fmt::underlying(content.number));
    else
      return about_fields(content);
  };
  return kind_of(message) + std::visit(rest, message);
}

std::string narrator::map_name(map_id map) const {
  const auto found = maps_.find(owner_of(map));
  return found != maps_.end() ? found->second : "a map";
}

std::string narrator::about(const wire::request& request) {
  return about(request.work) + about(request.chain, request.ticket);
}

std::string narrator::about(const wire::update& update) {
  const auto call = about(update.chain, update.ticket);
  if (update.action == wire::action::pass)
    return (update.answer.verdict == wire::verdict::parked ? " that parks a call"
                                                           : " with no change") +
           call;
  if (update.action == wire::action::store && update.work.processor == type_id{})
    return fmt::format(" with values for {}{}", map_name(update.work.map), call);
  if (update.action == wire::action::store)
    return fmt::format(" with the values from {} in {}{}", processor_name(update.work.processor),
                       map_name(update.work.map), call);
  return about(update.work) + call;
}

std::string narrator::about(const wire::divergence& divergence) {
  return fmt::format(" of {}: {}{}", processor_name(divergence.processor), divergence.cause,
                     about_fields(divergence));
}

std::string narrator::about(const wire::control& control) {
  return std::visit(
      [&]<class T>(const T& content) -> std::string {
        if constexpr (std::is_same_v<T, wire::proposal> || std::is_same_v<T, wire::decision>)
          return this->about(content.map);
        else if constexpr (requires { content.is_trial; })
          return fmt::format(" for term {}{}", fmt::underlying(content.term),
                             content.is_trial ? ", as a trial" : "");
        else
          return {};
      },
      control.what);
}

std::string narrator::about(const cluster_map& map) {
  for (const auto& [id, definition] : map.maps)
    if (!maps_.contains(id))
      maps_.emplace(id, excerpt(definition.name));
  std::size_t moving = 0;
  map.for_each_chain(
      [&](chain_id, const chain& copies) { moving += copies.target.empty() ? 0U : 1U; });
  const auto leaving = std::ranges::count_if(map.nodes, [](const node_record& node) {
    return node.presence == presence::leaving && node.who.role == role::member;
  });
  return fmt::format(" of version {}: {} members{}, {} maps{}", fmt::underlying(map.version),
                     map.members().size(), leaving != 0 ? fmt::format(", {} leaving", leaving) : "",
                     map.maps.size(), moving != 0 ? fmt::format(", {} moves", moving) : "");
}

std::string narrator::about(const wire::work& work) {
  using enum wire::shape;
  if (work.shape == release)
    return " that does nothing";
  if (work.shape == count)
    return " size of " + map_name(work.map);
  if (work.shape == checksum)
    return " checksum of " + map_name(work.map);
  if (work.shape == events)
    return " the events of " + map_name(work.map);
  if (work.processor == type_id{})
    return work.shape == recall ? " for the snapshot of a job" : " on the snapshot of a job";
  std::string target = work.shape == keys ? "some keys" : "all entries";
  if (work.shape == stage || work.shape == settle)
    target = work.shape == stage ? "keys to be staged" : "the keys that are staged";
  if (work.shape == key || work.shape == survey)
    target = this->key(work.store, work.body.bytes);
  return fmt::format(" {} on {} in {}", processor_name(work.processor), target, map_name(work.map));
}

std::string narrator::about(chain_id chain, const wire::ticket& ticket) const {
  if (!ticket.has_caller())
    return fmt::format(" (partition {})", chain.partition);
  return fmt::format(" (partition {}, call {} of {})", chain.partition,
                     fmt::underlying(ticket.number), names_.at(ticket.caller));
}

std::string narrator::part(type_id store, std::size_t which, std::string_view bytes) const {
  using readable_types =
      boost::mp11::mp_list<std::string, short, int, long, long long, unsigned short, unsigned,
                           unsigned long, unsigned long long, double>;
  const auto type = types_.find(store)->parts().at(which);
  std::string text;
  boost::mp11::mp_for_each<readable_types>([&]<class T>(const T&) {
    if (*type.info != typeid(T))
      return;
    if constexpr (std::is_same_v<T, std::string>)
      text = excerpt(iarchive{bytes}.read<bytes_view>().bytes);
    else
      text = fmt::to_string(iarchive{bytes}.read<T>());
  });
  return text.empty() ? "a " + display_name(type) : text;
}

const std::string& narrator::processor_name(type_id id) {
  const auto [known, is_new] = processors_.try_emplace(id);
  if (is_new)
    known->second = display_name(types_.find(id)->parts().front());
  return known->second;
}

} // namespace partita::detail
