#include "partita/cluster/store/transaction.hpp"

namespace partita::detail {

void sort_for_erasing(std::vector<std::uint32_t>& numbers) {
  std::ranges::sort(numbers, std::greater{});
}

} // namespace partita::detail
