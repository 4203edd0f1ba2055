#include "partita/actors/jobs/ledger_map.hpp"

#include "partita/actors/calls/key_call.hpp"
#include "partita/actors/calls/typed_bulk_call.hpp"

namespace partita::detail {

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
  using by_id = results<job_id, job_record>;
  const future scan{call<by_id>([](const map_core& core) {
    return bulk_call<job_id, job_record, job_record, by_id>::on_entries(core, manner::asynchronous,
                                                                        inspection{});
  })};
  return scan.then([](const by_id& found) {
    std::vector<job_record> records;
    records.reserve(found.size());
    for (const auto& each : found)
      records.push_back(each.second.value());
    std::ranges::sort(records, {}, [](const job_record& each) {
      return std::pair{each.report.submitted, each.report.id};
    });
    return records;
  });
}

} // namespace partita::detail
