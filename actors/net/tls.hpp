#pragma once

#include "partita/actors/config.hpp"
#include "partita/messages/archive/buffer.hpp"

#include <openssl/types.h>

#include <mutex>

namespace partita::detail {

struct openssl_deleter {
  void operator()(SSL_CTX* context) const noexcept;
  void operator()(SSL* session) const noexcept;
};

/// The PEM files that the settings `<prefix>_certificate`, `_key` and `_ca` name.
struct pem_files {
  std::string_view prefix;
  std::string certificate, key, ca;

  /// Passes over those that are unset. Throws `invalid_argument`.
  void load_into(SSL_CTX& context) const;
};

/// How a node proves that it belongs to its cluster: by a key from the secret, or a certificate.
class tls_identity {
public:
  /// Requires that the settings have either. Throws `invalid_argument`.
  explicit tls_identity(const config& settings);

private:
  friend class tls_session;

  std::unique_ptr<SSL_CTX, openssl_deleter> context_;
  /// Empty with a certificate.
  std::vector<unsigned char> key_;
};

/// TLS 1.3 on one connection, from bytes to bytes. One thread may open while another seals.
class tls_session {
public:
  tls_session(std::shared_ptr<const tls_identity> own, bool is_dialler);

  /// Whether a stream that starts with that byte is TLS.
  static bool may_start_with(char first) noexcept { return first == 0x16 || first == 0x15; }

  /// Replaces `bytes` by what is to be sent. Before the handshake is over, only the dialler may
  /// call it, once. Throws.
  void seal(buffer& bytes);

  /// Appends what `received` completes to `plain`. What the handshake has to send goes to `reply`,
  /// even if it then throws.
  void open(std::string_view received, buffer& plain, buffer& reply);

private:
  void shake_hands(buffer& out);
  void write(std::string_view plain, buffer& out);
  void drain(buffer& out);
  [[noreturn]] void fail() const;

  const std::shared_ptr<const tls_identity> own_;
  std::mutex mutex_;
  std::unique_ptr<SSL, openssl_deleter> session_;
  bool is_established_ = false;
  std::string greeting_;
  std::uint64_t writes_ = 0;
  /// The sealing thread's own.
  buffer sealed_;
};

} // namespace partita::detail
