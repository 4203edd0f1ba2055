#include "partita/messages/wire/frame.hpp"

#include "partita/messages/archive/iarchive.hpp"
#include "partita/messages/straight.hpp"

#include <boost/mp11/algorithm.hpp>
#include <fmt/format.h>

namespace partita::wire {
namespace {

using length = std::uint32_t;

[[noreturn]] void refuse(std::string why) {
  throw error{errc::serialization_failed, std::move(why)};
}

/// Every call takes three kinds of message. This does for them what the archive does for any
/// alternative of a variant, but compiled to straight code.
template <class... Kinds>
PARTITA_STRAIGHT bool read_if(std::string_view payload, message& into) {
  detail::iarchive in{payload};
  const auto index = in.read<std::uint8_t>();
  const auto read = [&]<class Kind>(std::type_identity<Kind>) {
    if (index != boost::mp11::mp_find<message, Kind>::value)
      return false;
    in >> into.emplace<Kind>();
    in.expect_end();
    return true;
  };
  return (read(std::type_identity<Kinds>{}) || ...);
}

} // namespace

void write_frame(detail::buffer& out, const message& what) {
  const auto start = out.size();
  out.extend(sizeof(length));
  detail::oarchive{out} << what;
  const auto size = static_cast<length>(out.size() - start - sizeof(length));
  std::memcpy(out.data() + start, &size, sizeof size);
}

void read_message(std::string_view payload, message& into) {
  if (!read_if<request, update, reply>(payload, into))
    into = detail::from_bytes<message>(payload);
}

message read_message(std::string_view payload) {
  message read;
  read_message(payload, read);
  return read;
}

void frame_reader::feed(std::string_view bytes,
                        const std::function<void(std::span<const std::string_view>)>& handle) {
  read_preamble(bytes);
  std::array<std::string_view, most_at_once> payloads;
  while (!bytes.empty()) {
    const auto room = limit_ == limits::frame_bytes ? payloads.size() : 1;
    std::size_t count = 0;
    while (partial_.empty() && count < room && needed(bytes) <= bytes.size()) {
      payloads[count] = bytes.substr(0, needed(bytes)).substr(sizeof(length));
      bytes.remove_prefix(sizeof(length) + payloads[count++].size());
    }
    if (count != 0) {
      handle(std::span{payloads}.first(count));
      continue;
    }
    const auto piece = bytes.substr(0, needed(partial_.view()) - partial_.size());
    partial_.append(piece);
    bytes.remove_prefix(piece.size());
    if (partial_.size() == needed(partial_.view())) {
      handle(std::array{partial_.view().substr(sizeof(length))});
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
