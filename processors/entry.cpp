#include "partita/processors/entry.hpp"

namespace partita::detail {

void refuse_absent_entry(const call_scope& of) {
  throw error{errc::no_entry,
              of.subject() + " has no value; ask exists() before value() or edit()"};
}

void refuse_eviction() {
  throw error{
      errc::invalid_argument,
      "evict() would lose what the processor has changed; use expire_after(0s) to keep that "
      "and then drop the entry from memory"};
}

} // namespace partita::detail
