// Any bytes, cut anywhere, give messages or an error. A message that was read can be written, and
// that reads as the same again.

#include <partita/messages/wire/frame.hpp>

#include <cstdlib>

namespace {

using namespace partita;

std::string written(const wire::message& message) {
  detail::buffer frame;
  wire::write_frame(frame, message);
  return std::string{frame.view().substr(sizeof(std::uint32_t))};
}

void check(std::span<const std::string_view> payloads) {
  for (const auto payload : payloads) {
    const auto again = written(wire::read_message(payload));
    [&]() noexcept { // NOLINT(bugprone-exception-escape): an error here is a finding
      if (written(wire::read_message(again)) != again)
        std::abort();
    }();
  }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  if (size < 2)
    return 0;
  std::string_view rest{reinterpret_cast<const char*>(data) + 2, size - 2};
  if ((data[0] & 1U) != 0) // so that no change has to keep the length right
    return check({&rest, 1}), 0;
  wire::frame_reader reader;
  if ((data[0] & 2U) != 0)
    reader.trust();
  if ((data[0] & 4U) != 0)
    reader.feed(wire::preamble, check);
  for (const std::size_t piece = 1 + data[1]; !rest.empty();
       rest.remove_prefix(std::min(piece, rest.size())))
    reader.feed(rest.substr(0, piece), check);
  return 0;
} catch (const error&) {
  return 0;
}
