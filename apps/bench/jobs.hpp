#pragma once

#include "traffic.hpp"

#include <partita/partita.hpp>

namespace partita::apps {

/// Repeats a job until that time, checks each result, and gives the mean time from `submit` to the
/// end of `join`. The `description` is one of
///
///   wordcount WORDS DIFFERENT_WORDS FOLDER, hash-join KEYS, group-by KEYS, empty-job 1
clock::duration time_job(const node& member, std::istream& description, clock::time_point until);

/// That of `empty-job`.
dag empty_graph();

/// Has a job send so many numbers here.
std::vector<std::int64_t> collect_numbers(const node& submitter, std::int64_t count);

} // namespace partita::apps
