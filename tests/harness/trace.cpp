#include "partita/harness/trace.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <set>

namespace partita::harness {
namespace {

bool is_control(unsigned char c) {
  return c < ' ' || c == 0x7f;
}

std::string place_of(const event& happened) {
  if (happened.from && happened.to)
    return fmt::format("{} -> {}", short_name(*happened.from), short_name(*happened.to));
  return happened.from ? short_name(*happened.from) : "";
}

/// Mermaid reads much punctuation as its own syntax or as HTML, and takes any of it by its number.
std::string for_mermaid(std::string_view text) {
  constexpr std::string_view syntax = "#;:<>&%$`\\{}";
  std::string safe;
  for (const char c : text)
    safe += syntax.contains(c) ? fmt::format("#{};", int{c}) : std::string{c};
  return safe.empty() ? "#32;" : safe;
}

} // namespace

std::string short_name(std::size_t node) {
  return node == the_client ? "c" : std::to_string(node);
}

void trace::add(event happened) {
  auto& text = happened.text;
  if (text.size() > limits::error_bytes)
    text.replace(limits::error_bytes, text.size(), "...");
  const auto is_not_utf8 = [&] {
    return std::ranges::any_of(text, [](unsigned char c) { return c > 0x7f; }) &&
           detail::in_quotes(text).contains("\\x");
  };
  if (std::ranges::any_of(text, is_control) || is_not_utf8())
    text = detail::in_quotes(text);
  events_.push_back(std::move(happened));
  if (events_.size() > limit_) {
    events_.pop_front();
    ++dropped_;
  }
}

trace trace::last(std::size_t count) const {
  trace tail{count};
  const auto kept = std::min(count, events_.size());
  tail.events_.assign(events_.end() - static_cast<std::ptrdiff_t>(kept), events_.end());
  tail.dropped_ = dropped_ + events_.size() - kept;
  return tail;
}

std::string trace::text() const {
  auto out = dropped_ != 0 ? fmt::format("({} earlier events)\n", dropped_) : "";
  for (const auto& happened : events_)
    out += fmt::format("{:12.3f} ms  {:<8}{}\n",
                       std::chrono::duration<double, std::milli>{happened.time}.count(),
                       place_of(happened), happened.text);
  return out;
}

std::string trace::mermaid() const {
  std::set<std::size_t> nodes{0};
  for (const auto& happened : events_)
    nodes.insert({happened.from.value_or(0), happened.to.value_or(0)});
  std::string out = "sequenceDiagram\n";
  for (const auto node : nodes)
    out += fmt::format("  participant m{} as {}\n", short_name(node),
                       node == the_client ? "client" : fmt::format("member {}", node));
  const auto over_all = "  Note over m0,m" + short_name(*nodes.rbegin());
  if (dropped_ != 0)
    out += fmt::format("{}: {} earlier events\n", over_all, dropped_);
  for (const auto& [time, from, to, text] : events_) {
    if (from && to)
      out += fmt::format("  m{}->>m{}", short_name(*from), short_name(*to));
    else
      out += from ? "  Note over m" + short_name(*from) : over_all;
    out += ": " + for_mermaid(text) + "\n";
  }
  return out;
}

std::ostream& operator<<(std::ostream& out, const trace& events) {
  return out << events.text();
}

std::string to_string(duration span) {
  const auto seconds = std::chrono::duration<double>{span}.count();
  if (std::abs(seconds) < 1e-3)
    return fmt::format("{:.4g} us", seconds * 1e6);
  return std::abs(seconds) < 1 ? fmt::format("{:.4g} ms", seconds * 1e3)
                               : fmt::format("{:.6g} s", seconds);
}

} // namespace partita::harness
