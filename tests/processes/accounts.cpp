// The shared library that `partita node` loads.

#include "accounts.hpp"

PARTITA_REGISTER(accounts::deposit);
#if ACCOUNTS_RELEASE == 2
PARTITA_REGISTER(accounts::note);
#endif
