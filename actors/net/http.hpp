#pragma once

#include "partita/actors/config.hpp"

#include <functional>

namespace partita::detail {

struct http_answer {
  unsigned status = 200;
  std::string body;
};

/// Answers GET and HEAD with plain text, on a thread of its own. Each connection takes one request,
/// and is held to the limits on strangers.
class http_server {
public:
  using handler = std::function<http_answer(std::string_view path)>;

  /// Listens at the setting `metrics`. Throws `invalid_argument` or `join_failed`.
  http_server(const config& settings, handler answer);
  ~http_server();

private:
  class parts;
  std::unique_ptr<parts> parts_;
};

/// A connection to one endpoint of etcd, made when it is needed. For one thread.
class http_client {
public:
  /// Throws `invalid_argument`.
  http_client(const std::string& url, const config& settings);
  http_client(http_client&&) noexcept;
  ~http_client();

  /// Throws if there is no answer within the `failure_timeout`.
  http_answer post(const std::string& path, std::string body, const std::string& token);

private:
  class parts;
  std::unique_ptr<parts> parts_;
};

} // namespace partita::detail
