#include "commands.hpp"
#include "options.hpp"

#include <spdlog/logger.h>

namespace {

using namespace partita;
using namespace partita::program;
using namespace std::chrono_literals;

/// Parses the command line, which picks what `run` does.
class command_line {
public:
  command_line() {
    app_.set_version_flag("--version", std::string{version});
    app_.require_subcommand(1);
    add_common(app_);
    add_servers();
    add_inspection();
    add_care();
    add_jobs();
    add_entries();
  }

  exit_code run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request), exit_code::done;
    } catch (const CLI::ParseError& failure) {
      as_json_ = std::count(argv, argv + argc, std::string_view{"--json"}) != 0;
      const auto unknown = app_.remaining();
      throw error{
          errc::invalid_argument,
          (unknown.empty() ? failure.what() : "there is no " + detail::excerpt(unknown[0])) +
              "; see --help"};
    }
    return action_();
  }

  exit_code report(const error& failure) const {
    if (as_json_)
      print(to_json({{"error",
                      {{"code", to_string(failure.code())},
                       {"outcome", to_string(failure.outcome())},
                       {"message", failure.what()}}}}) +
            '\n');
    const bool is_unknown = failure.outcome() == outcome::unknown;
    std::cerr << "partita: " << failure.what() << (is_unknown ? " (outcome unknown)\n" : "\n");
    if (is_unknown)
      return exit_code::outcome_unknown;
    switch (failure.code()) {
    case errc::no_entry:
    case errc::no_map:
      return exit_code::no;
    case errc::invalid_argument:
    case errc::type_clash:
      return exit_code::usage;
    case errc::join_failed:
    case errc::member_lost:
      return exit_code::unreachable;
    default:
      return exit_code::not_applied;
    }
  }

private:
  void add_common(CLI::App& command) {
    command.add_flag("--json", as_json_, "Print JSON");
    add_duration(command, "--timeout", timeout_, "How long to wait: 10s, and 10min for wait-safe");
    flags_.add_to(command, true);
  }

  config settings(std::chrono::milliseconds timeout) const {
    auto made = flags_.over({.cluster_name = {}});
    made.call_timeout = timeout;
    // So that a member's file will do while its etcd is down.
    if (flags_.has("seeds") && !flags_.has("etcd")) {
      made.insecure &=
          made.etcd.empty() || (made.secret + made.secret_file + made.tls_certificate).empty();
      made.etcd.clear();
      made.etcd_certificate = made.etcd_key = made.etcd_ca = made.etcd_user =
          made.etcd_password = {};
    }
    return made;
  }

  std::chrono::milliseconds timeout_or(std::chrono::milliseconds usual) const {
    return timeout_ != std::chrono::milliseconds::max() ? timeout_ : usual;
  }

  CLI::App& add(CLI::App& parent, const char* name, const char* help,
                const std::function<verdict(connection&)>& command) {
    auto& made = *parent.add_subcommand(name, help);
    add_common(made);
    made.preparse_callback([this, command](std::size_t) {
      action_ = [this, command] {
        connection cluster{settings(timeout_or(10s))};
        const auto [data, code, text] = command(cluster);
        if (!data.is_null())
          print(as_json_ ? to_json(data) + '\n' : text.value_or(to_text(data)));
        return code;
      };
    });
    return made;
  }

  void add_servers() {
    auto& serve = *app_.add_subcommand("node", "Run a member or a witness, until SIGTERM");
    flags_.add_to(serve, false);
    serve.callback([this] {
      action_ = [this] {
        const auto log = detail::make_logger();
        log->set_level(spdlog::level::info);
        return run_node(flags_.over({.logger = log}));
      };
    });
    auto& dev = *app_.add_subcommand("dev", "Start a cluster on this machine, to play with");
    dev.add_option("--members", members_, "How many: 3")->check(CLI::Range(1, 16));
    dev.add_option("--port", port_, "That of the first: 5701")->check(CLI::Range(1024, 60'000));
    dev.add_option("--libraries", names_, "Shared libraries that register types")->delimiter(',');
    dev.callback(
        [this] { action_ = [this] { return run_dev(members_.value_or(3), port_, names_); }; });
  }

  void add_inspection() {
    add(app_, "status", "Say whether the cluster is safe",
        [](connection& c) { return status_of(c.look()); });
    add(app_, "members", "List the members and witnesses",
        [](connection& c) { return members_of(c.look()); });
    add(app_, "partitions", "List who holds each partition", [this](connection& c) {
      return partitions_of(c.look(), is_set_);
    }).add_flag("--unsettled", is_set_, "Only those that are lost, short or moving");
    add(app_, "maps", "List the maps", list_maps);
    auto& top = add(app_, "top", "Show members, rates, hot partitions, migration and jobs live",
                    [this](connection& c) {
                      return run_top(c, std::max(interval_, 10ms), frames_, as_json_), verdict{};
                    });
    add_duration(top, "--interval", interval_, "Between two frames: 1s");
    top.add_option("--count", frames_, "End after so many frames")
        ->check(CLI::Range(1, 1'000'000'000));
  }

  void add_care() {
    add(app_, "wait-safe", "Wait until every partition has all its copies",
        [this](connection& c) {
          return wait_until_safe(c, members_.value_or(0), timeout_or(10min));
        })
        .add_option("--members", members_, "And until there are so many members")
        ->check(CLI::Range(std::size_t{0}, limits::nodes));
    add(app_, "verify", "Compare the copies of every entry", [this](connection& c) {
      return verify(c, names_);
    }).add_option("MAP", names_, "All, if none is named");
    add(app_, "reset-lost-partitions", "Start the lost partitions again, empty",
        [this](connection& c) { return reset_lost_partitions(c, is_set_); })
        .add_flag("--yes", is_set_, "Their entries are given up");
    add(app_, "recover-majority", "Make the survivors the cluster", [this](connection& c) {
      return recover_majority(c, is_set_);
    }).add_flag("--yes", is_set_, "The others are gone for good");
  }

  void add_jobs() {
    auto& jobs = add(app_, "jobs", "List, draw, cancel, suspend or resume jobs", list_jobs);
    jobs.require_subcommand(0, 1);
    add(jobs, "list", "The jobs that run, and the latest that are over", list_jobs);
    const auto for_one = [&](const char* name, const char* help, const auto& command) {
      add(jobs, name, help, command).add_option("JOB", value_, "Its id or its name")->required();
    };
    const auto steer = [this](job_order order) {
      return [this, order](connection& c) { return steer_job(c, value_, order); };
    };
    for_one("graph", "Print its graph for Graphviz",
            [this](connection& c) { return draw_job(c, value_); });
    for_one("cancel", "Stop it for good", steer(job_order::cancel));
    for_one("suspend", "Stop a streaming job at a snapshot", steer(job_order::suspend));
    for_one("resume", "Have a suspended job go on", steer(job_order::resume));
  }

  void add_entries() {
    const auto for_one = [&](const char* name, const char* help, const auto& command) -> CLI::App& {
      auto& made = add(app_, name, help, command);
      made.add_option("MAP", entry_.map)->required();
      made.add_option("KEY", entry_.key)->required();
      return made;
    };
    for_one("get", "Print a value of a string or integer map",
            [this](connection& c) { return get(c, entry_); });
    auto& write = for_one("put", "Set one",
                          [this](connection& c) { return put(c, entry_, value_, is_set_); });
    write.add_option("VALUE", value_)->required();
    write.add_flag("--integer", is_set_, "If the map is new, it is one of integers");
    for_one("increment", "Add to an integer, and print the sum", [this](connection& c) {
      return increment(c, entry_, by_);
    }).add_option("BY", by_, "1, if it is not given");
  }

  CLI::App app_{"Runs a node of Partita, or looks after a cluster.", "partita"};
  std::function<exit_code()> action_;
  setting_flags flags_;
  bool as_json_ = false;
  std::chrono::milliseconds timeout_ = std::chrono::milliseconds::max();

  // Each of these serves whichever command has been picked.
  bool is_set_ = false;
  std::optional<std::size_t> members_;
  std::uint16_t port_ = 5701;
  std::vector<std::string> names_;
  entry_name entry_;
  std::string value_;
  std::string by_ = "1";
  std::chrono::milliseconds interval_ = 1s;
  std::size_t frames_ = 0;
};

} // namespace

int main(int argc, char** argv) try {
  command_line line;
  try {
    return static_cast<int>(line.run(argc, argv));
  } catch (const error& failure) {
    return static_cast<int>(line.report(failure));
  }
} catch (const std::exception& failure) {
  std::cerr << "partita: " << failure.what() << '\n';
  return static_cast<int>(exit_code::outcome_unknown);
}
