#pragma once

#include <partita/partita.hpp>

#include <sqlite3.h>

/// A backing store on SQLite, for the table `accounts(name PRIMARY KEY, balance, stamp)`.
class accounts_table {
public:
  accounts_table() = default;
  explicit accounts_table(std::string file) : path(std::move(file)) {}

  std::optional<std::int64_t> load(const std::string& name) {
    return execute("SELECT balance FROM accounts WHERE name = ?1", name);
  }
  void store(const std::string& name, std::optional<std::int64_t> balance,
             partita::timestamp stamp) {
    execute("INSERT INTO accounts VALUES(?1, ?2, ?3) ON CONFLICT(name) "
            "DO UPDATE SET balance = ?2, stamp = ?3 WHERE stamp <= ?3",
            name, balance, stamp.time_since_epoch().count());
  }
  void erase(const std::string& name, partita::timestamp stamp) {
    store(name, std::nullopt, stamp);
  }

  void serialize(auto& ar, unsigned) { ar & path; }

  /// Gives the first column of the first row.
  std::optional<std::int64_t> execute(const char* sql, const std::string& name = {},
                                      std::optional<std::int64_t> balance = {},
                                      std::int64_t stamp = 0) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection(), sql, -1, &prepared, nullptr) == SQLITE_OK);
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement{prepared,
                                                                               sqlite3_finalize};
    sqlite3_bind_text64(prepared, 1, name.data(), name.size(), nullptr, SQLITE_UTF8);
    if (balance)
      sqlite3_bind_int64(prepared, 2, *balance);
    sqlite3_bind_int64(prepared, 3, stamp);
    const int status = sqlite3_step(prepared);
    check(status == SQLITE_ROW || status == SQLITE_DONE);
    if (status == SQLITE_DONE || sqlite3_column_type(prepared, 0) == SQLITE_NULL)
      return std::nullopt;
    return sqlite3_column_int64(prepared, 0);
  }

  std::string path;

private:
  /// Each copy that a member makes opens its own.
  sqlite3* connection() {
    constexpr int patience_ms = 5000;
    if (!connection_) {
      sqlite3* opened = nullptr;
      const int status = sqlite3_open(path.c_str(), &opened);
      connection_ = {opened, sqlite3_close};
      check(status == SQLITE_OK && sqlite3_busy_timeout(opened, patience_ms) == SQLITE_OK);
    }
    return connection_.get();
  }

  void check(bool has_worked) const {
    if (!has_worked)
      throw std::runtime_error{sqlite3_errmsg(connection_.get())};
  }

  std::shared_ptr<sqlite3> connection_;
};
