#include "partita/actors/admin/stocktaking.hpp"

#include "partita/actors/runtime/runtime.hpp"

#include <thread>

namespace partita::detail {
namespace {

/// A partition that is late adds to it after the stock has been given.
struct stock_sheet {
  std::mutex mutex;
  std::condition_variable filled;
  std::size_t missing = 0;
  stock found;

  void add(partition& copies) {
    const std::scoped_lock lock{mutex};
    for (const auto* copy : copies.replicas()) {
      const auto* head = copies.known_primary(copy->id.family);
      found.backup_lag += head != nullptr ? head->backup_lag() : 0;
      for (const auto& [id, slot] : copy->stores.all())
        if (auto& counts = found.entries[id]; slot.of_map != nullptr)
          (head != nullptr ? counts.primary : counts.backup) += slot.entries->size();
    }
    --missing;
    if (missing == 0)
      filled.notify_one();
  }
};

void poll_backups(partition& copies) {
  for (const auto* copy : copies.replicas())
    if (auto* head = copies.known_primary(copy->id.family))
      head->poll_backups();
}

} // namespace

stock take_stock(runtime& node) {
  std::vector<partition_actor*> used;
  for (partition_id id = 0; id < node.settings().partitions; ++id)
    if (node.partition_at(id).is_used())
      used.push_back(&node.partition_at(id));
  for (auto* each : used)
    each->inspect(poll_backups);
  std::this_thread::sleep_for(std::chrono::milliseconds{50});

  const auto sheet = std::make_shared<stock_sheet>();
  sheet->missing = used.size();
  for (auto* each : used)
    each->inspect([sheet](partition& copies) { sheet->add(copies); });
  std::unique_lock lock{sheet->mutex};
  sheet->found.is_whole = sheet->filled.wait_for(lock, std::chrono::milliseconds{250},
                                                 [&] { return sheet->missing == 0; });
  return sheet->found;
}

} // namespace partita::detail
