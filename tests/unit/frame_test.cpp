#include "../support/catch.hpp"

#include <partita/messages/wire/frame.hpp>

#include <random>

using namespace partita;
using namespace test;

namespace {

std::vector<std::string> reasons_in(wire::frame_reader& reader, std::string_view bytes) {
  std::vector<std::string> reasons;
  reader.feed(bytes, [&](std::span<const std::string_view> payloads) {
    for (const auto payload : payloads)
      reasons.push_back(std::get<wire::rejection>(wire::read_message(payload)).reason);
  });
  return reasons;
}

error refusal_of(const std::string& bytes) {
  wire::frame_reader reader;
  return error_of([&] { return reasons_in(reader, bytes); });
}

} // namespace

TEST_CASE("frames arrive whole and in order, wherever the stream is cut") {
  const auto seed = GENERATE(range(0U, 30U));
  CAPTURE(seed);
  std::mt19937 random{seed};
  std::vector<std::string> sent;
  detail::buffer stream;
  stream.append(wire::preamble);
  while (sent.size() < 100)
    wire::write_frame(
        stream, wire::rejection{sent.emplace_back(random() % 200, static_cast<char>(random()))});

  wire::frame_reader reader;
  if (seed % 2 == 0)
    reader.trust();
  std::vector<std::string> received;
  for (auto rest = stream.view(); !rest.empty();) {
    const auto piece = rest.substr(0, 1 + random() % (1U << (seed % 15)));
    std::ranges::copy(reasons_in(reader, piece), std::back_inserter(received));
    rest.remove_prefix(piece.size());
  }
  CHECK(received == sent);
  CHECK_FALSE(reader.is_midway());
}

TEST_CASE("a stream that is not the protocol is refused with its cause") {
  const std::string preamble{wire::preamble};
  check_error(refusal_of("GET / HTTP/1.1\r\n"), errc::serialization_failed, {"protocol"});
  check_error(refusal_of("PARTITA\x09"), errc::serialization_failed, {"version 9"});
  check_error(refusal_of(preamble + "\xff\xff\xff\x7f"), errc::serialization_failed,
              {"2147483647"});
  check_error(refusal_of(preamble + std::string(4, '\0')), errc::serialization_failed);
}
