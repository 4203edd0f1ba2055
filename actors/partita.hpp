#pragma once

// All of Partita. Include CAF's own headers to write actors.

#include "partita/actors/feeder.hpp"
#include "partita/actors/node.hpp"
#include "partita/actors/register.hpp"
#include "partita/processors/connectors/change_reader.hpp"
#include "partita/processors/connectors/csv.hpp"
#include "partita/processors/connectors/file_tail.hpp"
#include "partita/processors/connectors/generator.hpp"
#include "partita/processors/connectors/replayable.hpp"
#include "partita/processors/connectors/sinks.hpp"
#include "partita/processors/connectors/sources.hpp"

#include <boost/serialization/base_object.hpp>
#include <fmt/format.h>
