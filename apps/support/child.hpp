#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace partita::apps {

/// A process that is spoken to in lines. It cannot outlive the thread that started it.
class child {
public:
  /// The program is looked up in PATH. It shares this process's standard error.
  explicit child(const std::vector<std::string>& command);
  child(child&& other) noexcept;
  child& operator=(child&&) = delete;

  /// Closes its input, gives it a few seconds to exit, and then kills it.
  ~child();

  pid_t pid() const noexcept { return pid_; }

  void write_line(const std::string& line) const;

  /// Throws if the process has closed its output.
  std::string read_line() const;

  void signal(int number) const;

  /// As a shell gives it, once the process has ended.
  std::optional<int> exit_status();

  /// Tells it to exit, without waiting for that.
  void close_input() const noexcept;

private:
  struct closer {
    void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
  };

  std::string program_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  /// A socket that is both its input and its output.
  std::unique_ptr<std::FILE, closer> channel_;
};

/// The path of the program that is running.
std::string own_program();

/// Free loopback ports, in rising order. The latest stay bound, so that the system gives them to
/// nobody else, but a listener that asks for one by number gets it. Not thread-safe.
std::vector<std::string> free_ports(std::size_t count);

} // namespace partita::apps
