#include "operations.hpp"

namespace partita::apps {
namespace {

future<void> use_once(map<std::string, city> brief) {
  co_await brief.put_async("Markham", {});
  co_await brief.destroy_async();
}

/// The whole life of a map with one entry.
tally open_and_destroy(const node& from, const traffic& how, clock::time_point until) {
  std::atomic<std::size_t> opened = 0;
  const auto open = [&] { return from.map<std::string, city>(fmt::format("brief-{}", opened++)); };
  const auto call = [&](std::size_t) {
    const auto brief = open();
    brief.put("Markham", {});
    brief.destroy();
  };
  const auto submit = [&](std::size_t) { return use_once(open()); };
  return drive(operation<void>{call, submit, {}})(from, how, until);
}

} // namespace

drivers node_operations(const city_set& data) {
  const auto& in = data.map_of(0);
  return {{"open-and-destroy", open_and_destroy},
          {"look-around", blocking([](const node& from, std::size_t) {
             return from.table().members().size() == from.members().size() &&
                    from.health().has_majority && from.stats().repairs == 0;
           })},
          {"watch-members", blocking([](const node& from, std::size_t) {
             const auto watch = from.watch_members([](const member_event&) {});
             return true;
           })},
          {"listen-and-stop", blocking([&](const node&, std::size_t) {
             const auto brief = in.changes().listen([](const event<std::string, city>&) {});
             brief.stop();
             return brief.started().ready();
           })},
          {"come-and-go", blocking([&](const node& from, std::size_t n) {
             const node client{{.seeds = {from.members().front().address}, .role = role::client}};
             return has_its_count(n, client.map<std::string, city>(in.name()).get(data.key(n)));
           })},
          {"size-of", blocking([&](const node& from, std::size_t) {
             return from.size_of(in.name()) == data.size();
           })},
          {"holders-of", blocking([&](const node&, std::size_t n) {
             return !in.holders_of(data.key(n)).empty();
           })},
          {"copies-of", blocking([&](const node&, std::size_t n) {
             return has_its_count(n, in.copies_of(data.key(n)).back().value);
           })},
          {"verify-copies", blocking([&](const node& from, std::size_t) {
             return from.verify_copies(in.name()).entries == data.size();
           })}};
}

} // namespace partita::apps
