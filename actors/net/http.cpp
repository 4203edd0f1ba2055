#include "partita/actors/net/http.hpp"

#include "partita/actors/net/doorway.hpp"
#include "partita/actors/net/tls.hpp"
#include "partita/messages/error.hpp"
#include "partita/messages/limits.hpp"

#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <fcntl.h>

#include <list>
#include <thread>

namespace partita::detail {

namespace http = boost::beast::http;
using tcp_socket = asio::ip::tcp::socket;
using boost::system::error_code;

/// One type for every operation, as each further one costs the compiler dearly.
using io_handler = std::function<void(error_code, std::size_t)>;

/// One request and its answer.
struct http_exchange {
  explicit http_exchange(tcp_socket accepted) : socket(std::move(accepted)) {
    fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
  }

  void close() {
    error_code ignored;
    std::ignore = socket.close(ignored);
  }

  tcp_socket socket;
  boost::beast::flat_buffer input{limits::stranger_bytes};
  http::request<http::empty_body> request;
  http::response<http::string_body> response;
};

class http_server::parts {
public:
  parts(const config& settings, handler answer)
      : answer_(std::move(answer)),
        acceptor_(listen_at(
            io_, resolve(io_, "metrics", settings.metrics, may_leave_loopback(settings)))) {
    accept_all(io_, acceptor_, [this](tcp_socket socket) { welcome(std::move(socket)); });
    thread_ = std::thread{[this] { io_.run(); }};
  }
  parts(const parts&) = delete;
  parts& operator=(const parts&) = delete;
  ~parts() {
    io_.stop();
    thread_.join();
  }

private:
  void welcome(tcp_socket socket) {
    const auto made = std::make_shared<http_exchange>(std::move(socket));
    std::erase_if(open_, [](const auto& each) { return each.expired(); });
    open_.emplace_back(made);
    if (open_.size() > limits::strangers) {
      open_.front().lock()->close();
      open_.pop_front();
    }
    after(io_, std::chrono::seconds{5}, [weak = std::weak_ptr{made}] {
      if (const auto slow = weak.lock())
        slow->close();
    });
    http::async_read(made->socket, made->input, made->request,
                     io_handler{[this, made](error_code failure, std::size_t) {
                       if (!failure)
                         respond(made);
                     }});
  }

  http_answer answer(const http::request<http::empty_body>& request) const try {
    if (request.method() != http::verb::get && request.method() != http::verb::head)
      return {405, "only GET and HEAD\n"};
    const std::string target{request.target()};
    return answer_(target.substr(0, target.find('?')));
  } catch (...) {
    return {500, current_error(errc::closed).what()};
  }

  void respond(const std::shared_ptr<http_exchange>& asked) const {
    auto [status, body] = answer(asked->request);
    auto& response = asked->response;
    response.result(status);
    response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    response.content_length(body.size());
    response.keep_alive(false);
    if (asked->request.method() != http::verb::head)
      response.body() = std::move(body);
    http::async_write(asked->socket, response, io_handler{[asked](error_code, std::size_t) {}});
  }

  const handler answer_;
  asio::io_context io_{1};
  asio::ip::tcp::acceptor acceptor_;
  std::list<std::weak_ptr<http_exchange>> open_;
  std::thread thread_;
};

http_server::http_server(const config& settings, handler answer)
    : parts_(std::make_unique<parts>(settings, std::move(answer))) {}

http_server::~http_server() = default;

class http_client::parts {
public:
  parts(std::string_view url, const config& settings)
      : is_https_(url.starts_with("https://")),
        may_be_remote_(is_https_ || settings.insecure),
        timeout_(settings.failure_timeout) {
    if (url.contains('@'))
      throw error{errc::invalid_argument,
                  "etcd cannot name a user; set etcd_user and etcd_password"};
    if (is_https_ || url.starts_with("http://"))
      url.remove_prefix(url.find("//") + 2);
    authority_ = url.substr(0, url.size() - (url.ends_with('/') ? 1 : 0));
    if (!resolve(io_, "etcd", authority_, true).address().is_loopback() && !may_be_remote_)
      throw error{errc::invalid_argument,
                  "etcd " + in_quotes(authority_) +
                      ": this is not a loopback address; use https://, or set insecure = true if "
                      "you trust everyone who can reach it"};
    if (!is_https_ && !(settings.etcd_ca + settings.etcd_certificate).empty())
      throw error{errc::invalid_argument,
                  "etcd " + in_quotes(authority_) + ": etcd_ca and etcd_certificate need https://"};
    pem_files{"etcd", settings.etcd_certificate, settings.etcd_key, settings.etcd_ca}.load_into(
        *trust_.native_handle());
    if (is_https_ && settings.etcd_ca.empty())
      trust_.set_default_verify_paths();
    trust_.set_verify_mode(asio::ssl::verify_peer);
  }

  http_answer post(const std::string& path, std::string body, const std::string& token) try {
    deadline_ = std::chrono::steady_clock::now() + timeout_;
    if (!stream_)
      connect();
    http::request<http::string_body> request{http::verb::post, path, 11, std::move(body)};
    request.set(http::field::host, authority_);
    if (!token.empty())
      request.set(http::field::authorization, token);
    request.prepare_payload();
    boost::beast::flat_buffer input;
    http::response<http::string_body> response;
    const auto talk = [&](auto& line) {
      await([&](const io_handler& done) { http::async_write(line, request, done); });
      await([&](const io_handler& done) { http::async_read(line, input, response, done); });
    };
    is_https_ ? talk(*stream_) : talk(stream_->next_layer());
    if (!response.keep_alive())
      stream_.reset();
    return {response.result_int(), std::move(response.body())};
  } catch (...) {
    stream_.reset();
    throw;
  }

private:
  void connect() {
    const auto address = resolve(io_, "etcd", authority_, may_be_remote_);
    stream_ = std::make_unique<asio::ssl::stream<tcp_socket>>(io_, trust_);
    auto& socket = stream_->next_layer();
    await([&](const io_handler& done) {
      socket.async_connect(address, [done](error_code failure) { done(failure, 0); });
    });
    fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
    socket.set_option(asio::ip::tcp::no_delay{true});
    if (!is_https_)
      return;
    auto host = authority_.substr(0, authority_.rfind(':'));
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    stream_->set_verify_callback(asio::ssl::host_name_verification{host});
    if (!endpoint_of(authority_))
      SSL_set_tlsext_host_name(stream_->native_handle(), host.c_str());
    await([&](const io_handler& done) {
      stream_->async_handshake(asio::ssl::stream_base::client,
                               [done](error_code failure) { done(failure, 0); });
    });
  }

  void await(const std::function<void(const io_handler&)>& start) {
    error_code outcome;
    start([&](error_code failure, std::size_t) { outcome = failure; });
    io_.restart();
    io_.run_until(deadline_);
    if (!io_.stopped()) {
      stream_->next_layer().close();
      io_.run();
      outcome = asio::error::timed_out;
    }
    if (outcome)
      throw error{errc::timeout, authority_ + ": " + outcome.message()};
  }

  const bool is_https_;
  const bool may_be_remote_;
  const std::chrono::milliseconds timeout_;
  std::string authority_;
  asio::io_context io_{1};
  asio::ssl::context trust_{asio::ssl::context::tls_client};
  std::unique_ptr<asio::ssl::stream<tcp_socket>> stream_;
  std::chrono::steady_clock::time_point deadline_;
};

http_client::http_client(const std::string& url, const config& settings)
    : parts_(std::make_unique<parts>(url, settings)) {}

http_client::http_client(http_client&&) noexcept = default;
http_client::~http_client() = default;

http_answer http_client::post(const std::string& path, std::string body, const std::string& token) {
  return parts_->post(path, std::move(body), token);
}

} // namespace partita::detail
