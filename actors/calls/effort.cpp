#include "partita/actors/calls/effort.hpp"

#include "partita/cluster/store/store_set.hpp"

namespace partita::detail {
namespace {

/// A thread that has read or written so much has spent as long as a quick processor takes on it.
constexpr std::size_t small_bytes = 2 * limits::mib;
constexpr std::size_t bytes_like_an_entry = 16 * limits::kib;
constexpr std::int32_t few_keys = 32;

} // namespace

effort effort_of(const wire::work& work, const processor_type* processor, std::size_t bytes) {
  // A list of keys starts with their number, which takes one byte if they are few.
  const std::int32_t keys = work.shape == wire::shape::keys && !work.body.bytes.empty()
                                ? static_cast<std::uint8_t>(work.body.bytes.front())
                                : 1;
  const bool is_slice = work.shape == wire::shape::scan || work.shape == wire::shape::contents ||
                        work.shape == wire::shape::checksum || keys > few_keys;
  if (work.shape == wire::shape::scan && work.place == wire::work::look_up &&
      bytes <= bytes_like_an_entry)
    return {.processor = processor, .sliced = processor, .can_wait = true};
  if (work.shape == wire::shape::settle)
    return {.is_small = false, .can_wait = true};
  if (is_slice || bytes > small_bytes)
    return {.is_small = false,
            .sliced = is_slice ? processor : nullptr,
            .can_wait = is_slice && processor != nullptr};
  return {work.shape == wire::shape::stage ? nullptr : processor,
          keys + static_cast<std::int32_t>(bytes / bytes_like_an_entry)};
}

effort effort_of(const wire::message& message, const catalog& types) {
  const wire::work* work = nullptr;
  if (const auto* request = std::get_if<wire::request>(&message)) {
    work = &request->work;
  } else if (const auto* update = std::get_if<wire::update>(&message)) {
    if (update->action == wire::action::pass)
      return {};
    if (update->action == wire::action::store)
      return {.is_small = update->work.body.bytes.size() <= bytes_like_an_entry};
    work = &update->work;
  } else if (const auto* piece = std::get_if<wire::transfer>(&message)) {
    return {.is_small = false, .can_wait = piece->total > bytes_like_an_entry};
  } else {
    return {.is_small = std::holds_alternative<wire::confirmation>(message),
            .can_wait = std::holds_alternative<wire::receipt>(message)};
  }
  return effort_of(*work, find_processor(types, work->processor), work->body.bytes.size());
}

} // namespace partita::detail
