#include "partita/actors/jobs/ledger_map.hpp"

#include "partita/actors/calls/key_call.hpp"
#include "partita/actors/calls/typed_bulk_call.hpp"
#include "partita/actors/queries/query_call.hpp"

#include <ranges>

namespace partita::detail {
namespace {

struct records_in_order {
  std::map<std::pair<timestamp, job_id>, job_record> found;

  void absorb(std::string_view reports) {
    for (iarchive in{reports}; !in.at_end();) {
      auto [id, record] = read_report<job_id, job_record>(in);
      const std::pair place{record.value().report.submitted, id};
      found.try_emplace(place, std::move(record).value());
    }
  }
  std::vector<job_record> finish() {
    return found | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
  }
};

} // namespace

type_id ledger_map::store() {
  return typed_store<job_id, job_record>::type().id();
}

map_core ledger_map::open() const {
  const on_duty without_waiting{may_block() ? duty::shared : current_duty};
  const auto core = node_.open_map(ledger_name, typed_store<job_id, job_record>::type(), {});
  return is_patient_ ? core.for_job() : core.for_survivors();
}

vault ledger_map::open_vault() const {
  return [core = open()](partition_call what) { core.submit(std::move(what)); };
}

template <class R>
std::shared_ptr<promised<R>> ledger_map::call(const auto& submit) const try {
  return submit(open());
} catch (const error& refusal) {
  auto failed = std::make_shared<promised<R>>();
  failed->complete(refusal);
  return failed;
}

std::shared_ptr<promised<job_record>> ledger_map::amend(job_id id, amendment change) const {
  return call<job_record>([&](const map_core& core) {
    return key_call<job_id, job_record, amendment, job_record>::submit(core, id, std::move(change),
                                                                       manner::asynchronous);
  });
}

future<job_record> ledger_map::inspect(job_id id) const {
  return future{call<job_record>([&](const map_core& core) {
    return key_call<job_id, job_record, inspection, job_record>::submit(core, id, {},
                                                                        manner::asynchronous);
  })};
}

future<std::vector<job_record>> ledger_map::list() const {
  return future{call<std::vector<job_record>>([](const map_core& core) {
    return query_call<routine_for<job_id, job_record, inspection>, records_in_order>::start(
        core, manner::asynchronous, inspection{}, packed_filter::of<job_id, job_record>(), {});
  })};
}

} // namespace partita::detail
