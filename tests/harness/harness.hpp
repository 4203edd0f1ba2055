#pragma once

// A whole cluster in one thread, and checks for what runs on it. It needs no test framework.

#include "partita/harness/checks/history.hpp"
#include "partita/harness/checks/test_entry.hpp"
#include "partita/harness/checks/test_processor.hpp"
#include "partita/harness/cluster.hpp"
#include "partita/harness/explore.hpp"
#include "partita/partita.hpp"
