#include "partita/processors/streams/state.hpp"

#include <fmt/format.h>

namespace partita {

void state_writer::keep_all() {
  for (partition_id partition = 0; partition < piles_.size(); ++partition)
    if (!piles_[partition].empty())
      hand_over(partition);
}

void state_writer::refuse(const char* hook) {
  throw error{errc::invalid_argument,
              fmt::format("it has no `{}` that takes exactly the types that it puts", hook)};
}

void state_writer::added(partition_id partition, std::size_t bytes) {
  detail::check_size("state of one key", bytes, limits::value_bytes);
  turn_.budget -= 1 + static_cast<std::int64_t>(bytes / 64);
  if (piles_[partition].size() >= 128 * limits::kib)
    hand_over(partition);
}

void state_writer::hand_over(partition_id partition) {
  keep(partition != partitions_ ? std::optional{partition} : std::nullopt,
       piles_[partition].view());
  piles_[partition].reset(16 * limits::kib);
}

} // namespace partita
