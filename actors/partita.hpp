#pragma once

// All of Partita. Include CAF's own headers to write actors.

#include "partita/actors/node.hpp"
#include "partita/actors/register.hpp"

#include <boost/serialization/base_object.hpp>
#include <fmt/format.h>
