#include "partita/cluster/store/digest.hpp"

namespace partita::detail {

void value_digest::hash_written() noexcept {
  for (const auto& [place, start, size] : std::span{unhashed_}.first(std::exchange(count_, 0)))
    sum_ += hash_bytes({written_.data() + start, size}, place);
  written_.truncate(0);
}

} // namespace partita::detail
