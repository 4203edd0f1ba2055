#include "partita/messages/wire/frame.hpp"

#include "partita/messages/archive/iarchive.hpp"

#include <fmt/format.h>

namespace partita::wire {
namespace {

using length = std::uint32_t;

[[noreturn]] void refuse(std::string why) {
  throw error{errc::serialization_failed, std::move(why)};
}

} // namespace

void write_frame(detail::buffer& out, const message& what) {
  const auto start = out.size();
  detail::oarchive{out} << length{0} << what;
  const auto size = static_cast<length>(out.size() - start - sizeof(length));
  std::memcpy(out.data() + start, &size, sizeof size);
}

message read_message(std::string_view payload) {
  return detail::from_bytes<message>(payload);
}

void frame_reader::feed(std::string_view bytes,
                        const std::function<void(std::string_view)>& handle) {
  read_preamble(bytes);
  while (!bytes.empty()) {
    if (partial_.empty()) {
      if (const auto size = needed(bytes); size <= bytes.size()) {
        handle(bytes.substr(sizeof(length), size - sizeof(length)));
        bytes.remove_prefix(size);
        continue;
      }
    }
    const auto piece = bytes.substr(0, needed(partial_.view()) - partial_.size());
    partial_.append(piece);
    bytes.remove_prefix(piece.size());
    if (partial_.size() == needed(partial_.view())) {
      handle(partial_.view().substr(sizeof(length)));
      partial_.reset(2 * limits::slice_bytes);
    }
  }
}

void frame_reader::read_preamble(std::string_view& bytes) {
  for (; greeted_ < preamble.size() && !bytes.empty(); ++greeted_, bytes.remove_prefix(1)) {
    if (bytes.front() == preamble[greeted_])
      continue;
    if (greeted_ + 1 < preamble.size())
      refuse("it does not speak Partita's protocol");
    refuse(fmt::format("it speaks version {} of the protocol, and this member version {}",
                       static_cast<unsigned char>(bytes.front()), int{preamble.back()}));
  }
}

std::size_t frame_reader::needed(std::string_view bytes) const {
  length size = 0;
  if (bytes.size() < sizeof size)
    return sizeof size;
  std::memcpy(&size, bytes.data(), sizeof size);
  if (size > limit_)
    refuse(fmt::format("it announced a frame of {} bytes, and the limit is {}", size, limit_));
  return sizeof size + size;
}

} // namespace partita::wire
