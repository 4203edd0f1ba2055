#pragma once

#include "partita/actors/job.hpp"

namespace partita::detail {

/// What a node holds of a job that it waits for. Nothing changes it once it is done.
class job_state final : public promised<void> {
public:
  /// The items of one processor.
  struct output {
    std::string items;
    std::size_t count = 0;
  };

  job_id id{};
  std::string name;
  /// Set once it is done, unless only the wait has failed.
  job_report report;

  /// Empty unless this node has submitted it.
  blueprint plan;
  std::vector<wire::edge> edges;
  /// By vertex and global index, from the latest run that has sent any.
  std::map<std::pair<std::uint32_t, std::uint32_t>, output> outputs;
  std::uint64_t output_run = 0;
  std::size_t output_bytes = 0;
};

template <class T>
future<T> known(std::shared_ptr<executor> home, T value) {
  const auto made = std::make_shared<promised<T>>();
  made->home = std::move(home);
  made->value = std::move(value);
  made->complete(std::nullopt);
  return future<T>{made};
}

/// A node, as far as the handle of a job goes.
class job_desk {
public:
  virtual future<job_report> report(job_id id) = 0;
  virtual future<bool> cancel(job_id id) = 0;
  virtual future<void> started(const std::shared_ptr<job_state>& state) = 0;
  virtual future<bool> suspend(job_id id) = 0;
  virtual future<bool> resume(job_id id) = 0;

protected:
  ~job_desk() = default;
};

} // namespace partita::detail
