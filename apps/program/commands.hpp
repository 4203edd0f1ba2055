#pragma once

// Each throws `partita::error` for what goes wrong. docs/program.md says what they do.

#include "connection.hpp"
#include "output.hpp"

namespace partita::program {

// serve.cpp
exit_code run_node(config settings);
exit_code run_dev(std::size_t members, std::uint16_t port,
                  const std::vector<std::string>& libraries);

// inspect.cpp
verdict status_of(const survey& seen);
verdict members_of(const survey& seen);
verdict partitions_of(const survey& seen, bool only_unsettled);
verdict list_maps(connection& cluster);

// care.cpp
verdict wait_until_safe(connection& cluster, std::size_t members,
                        std::chrono::milliseconds patience);
verdict verify(connection& cluster, std::vector<std::string> maps);
verdict reset_lost_partitions(connection& cluster, bool is_confirmed);
verdict recover_majority(connection& cluster, bool is_confirmed);

// jobs.cpp. A job is named by its id, or by a name that no other unfinished one has.
verdict list_jobs(connection& cluster);
verdict draw_job(connection& cluster, const std::string& which);
enum class job_order : std::uint8_t { cancel, suspend, resume };
verdict steer_job(connection& cluster, const std::string& which, job_order order);

// entries.cpp
struct entry_name {
  std::string map, key;
};
verdict get(connection& cluster, const entry_name& which);
verdict put(connection& cluster, const entry_name& which, const std::string& value,
            bool is_integer);
verdict increment(connection& cluster, const entry_name& which, const std::string& by);

// top.cpp. With a `count` of zero it goes on for ever.
void run_top(connection& cluster, std::chrono::milliseconds interval, std::size_t count,
             bool as_json);

} // namespace partita::program
