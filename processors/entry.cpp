#include "partita/processors/entry.hpp"

namespace partita::detail {

void refuse_absent_entry() {
  throw error{errc::no_entry, "the key has no value; ask exists() before value() or edit()"};
}

} // namespace partita::detail
