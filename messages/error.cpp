#include "partita/messages/error.hpp"

#include "partita/messages/limits.hpp"

#include <fmt/format.h>

namespace partita {

std::string_view to_string(errc code) {
  switch (code) {
  case errc::processor_failed:
    return "processor_failed";
  case errc::no_entry:
    return "no_entry";
  case errc::serialization_failed:
    return "serialization_failed";
  case errc::too_large:
    return "too_large";
  case errc::unknown_type:
    return "unknown_type";
  case errc::type_clash:
    return "type_clash";
  case errc::map_conflict:
    return "map_conflict";
  case errc::timeout:
    return "timeout";
  case errc::overloaded:
    return "overloaded";
  case errc::member_lost:
    return "member_lost";
  case errc::partition_lost:
    return "partition_lost";
  case errc::closed:
    return "closed";
  case errc::blocking_call:
    return "blocking_call";
  case errc::invalid_argument:
    return "invalid_argument";
  case errc::not_configured:
    return "not_configured";
  case errc::join_failed:
    return "join_failed";
  case errc::job_failed:
    return "job_failed";
  case errc::too_few_copies:
    return "too_few_copies";
  case errc::cancelled:
    return "cancelled";
  case errc::memory_limit:
    return "memory_limit";
  case errc::bad_input:
    return "bad_input";
  case errc::no_map:
    return "no_map";
  case errc::not_colocated:
    return "not_colocated";
  case errc::store_failed:
    return "store_failed";
  case errc::events_lost:
    return "events_lost";
  }
  return "unrecognized";
}

std::string_view to_string(outcome what) {
  return what == outcome::not_applied ? "not applied" : "outcome unknown";
}

error::error(errc code, std::string text, partita::outcome what)
    : code_(code), outcome_(what), text_(std::move(text)) {
  if (text_.size() > limits::error_bytes)
    text_ = text_.substr(0, limits::error_bytes - 3) + "...";
}

error error::within(std::string_view context) const {
  return {code_, fmt::format("{}: {}", context, text_), outcome_};
}

namespace detail {

error current_error(errc code) {
  try {
    throw;
  } catch (const error& e) {
    return e;
  } catch (const std::exception& e) {
    // Half the limit leaves room for the context that is put around it.
    return {code,
            "threw " + in_quotes(std::string_view{e.what()}.substr(0, limits::error_bytes / 2))};
  } catch (...) {
    return {code, "threw something that is not a std::exception"};
  }
}

std::string in_quotes(std::string_view text) {
  return fmt::format("{:?}", text);
}

std::string printable(std::string_view text) {
  auto quoted = in_quotes(text);
  return quoted.size() == text.size() + 2 ? std::string{text} : quoted;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return in_quotes(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

void check_range(std::string_view setting, std::size_t value, std::size_t most) {
  if (value == 0 || value > most)
    throw error{errc::invalid_argument,
                fmt::format("{} must be 1 to {}, and is {}", setting, most, value)};
}

void refuse_size(std::string_view what, std::size_t bytes, std::size_t limit) {
  throw error{errc::too_large,
              fmt::format("the {} takes {} bytes, and the limit is {}; split it into smaller ones",
                          what, bytes, limit)};
}

void check_name(std::string_view what, std::string_view name) {
  if (name.empty() || name.size() > limits::name_bytes)
    throw error{errc::invalid_argument,
                fmt::format("the name of a {} must have 1 to {} bytes, and this one has {}", what,
                            limits::name_bytes, name.size())};
}

} // namespace detail
} // namespace partita
