#include "partita/actors/net/tls.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/limits.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <system_error>

namespace partita::detail {
namespace {

using key_bytes = std::vector<unsigned char>;

constexpr std::size_t record_bytes = SSL3_RT_MAX_PLAIN_LENGTH;

/// Empties this thread's queue of errors.
std::string openssl_reason() {
  const auto first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first))
    return std::generic_category().message(ERR_GET_REASON(first));
  const auto* reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "it has closed the session";
}

/// Whoever sees a handshake can try guesses offline, so each guess is made to cost.
key_bytes key_from(const std::string& secret) {
  constexpr int rounds = 50'000;
  constexpr std::array<unsigned char, 7> salt{'p', 'a', 'r', 't', 'i', 't', 'a'};
  key_bytes key(SHA256_DIGEST_LENGTH);
  if (PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()), salt.data(), salt.size(),
                        rounds, EVP_sha256(), SHA256_DIGEST_LENGTH, key.data()) != 1)
    throw error{errc::invalid_argument, "secret: " + openssl_reason()};
  return key;
}

unsigned give_key(SSL* session, const char* /*identity*/, unsigned char* into, unsigned /*room*/) {
  const auto& key = *static_cast<const key_bytes*>(SSL_get_app_data(session));
  std::ranges::copy(key, into);
  return static_cast<unsigned>(key.size());
}

unsigned offer_key(SSL* session, const char* /*hint*/, char* identity, unsigned identity_room,
                   unsigned char* into, unsigned room) {
  OPENSSL_strlcpy(identity, "partita", identity_room);
  return give_key(session, identity, into, room);
}

} // namespace

void openssl_deleter::operator()(SSL_CTX* context) const noexcept {
  SSL_CTX_free(context);
}

void openssl_deleter::operator()(SSL* session) const noexcept {
  SSL_free(session);
}

void pem_files::load_into(SSL_CTX& context) const {
  const auto load = [&](std::string_view what, const std::string& path, const auto& read) {
    if (!path.empty() && read(&context, path.c_str()) != 1)
      throw error{
          errc::invalid_argument,
          fmt::format("{}_{} {} cannot be used: {}{}", prefix, what, in_quotes(path),
                      openssl_reason(),
                      what == "key" ? "; it must fit the certificate, with no passphrase" : "")};
  };
  SSL_CTX_set_default_passwd_cb(&context, [](char*, int, int, void*) { return -1; }); // no prompt
  load("ca", ca, SSL_CTX_load_verify_file);
  load("certificate", certificate, SSL_CTX_use_certificate_chain_file);
  load("key", key, [](SSL_CTX* into, const char* path) {
    return SSL_CTX_use_PrivateKey_file(into, path, SSL_FILETYPE_PEM) == 1
               ? SSL_CTX_check_private_key(into)
               : 0;
  });
}

tls_identity::tls_identity(const config& settings) : context_(SSL_CTX_new(TLS_method())) {
  auto* context = context_.get();
  if (context == nullptr || SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1 ||
      SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") != 1)
    throw error{errc::invalid_argument, "TLS 1.3 cannot be had: " + openssl_reason()};
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_max_cert_list(context, limits::stranger_bytes);
  if (!settings.secret.empty()) {
    key_ = key_from(settings.secret);
    SSL_CTX_set_psk_client_callback(context, offer_key);
    SSL_CTX_set_psk_server_callback(context, give_key);
    return;
  }
  pem_files{"tls", settings.tls_certificate, settings.tls_key, settings.tls_ca}.load_into(*context);
  constexpr auto from_its_file = SSL_BUILD_CHAIN_FLAG_UNTRUSTED | SSL_BUILD_CHAIN_FLAG_NO_ROOT;
  if (SSL_CTX_build_cert_chain(context, from_its_file) != 1)
    throw error{errc::invalid_argument,
                "tls_certificate is out of date, or tls_ca has not signed it: " + openssl_reason()};
  for (const int purpose : {X509_PURPOSE_SSL_CLIENT, X509_PURPOSE_SSL_SERVER})
    if (X509_check_purpose(SSL_CTX_get0_certificate(context), purpose, 0) != 1 &&
        (purpose == X509_PURPOSE_SSL_CLIENT || !settings.listen.empty()))
      throw error{errc::invalid_argument,
                  "tls_certificate must allow clientAuth, and for a node that listens serverAuth"};
}

tls_session::tls_session(std::shared_ptr<const tls_identity> own, bool is_dialler)
    : own_(std::move(own)), session_(SSL_new(own_->context_.get())) {
  auto* session = session_.get();
  if (session == nullptr)
    throw std::bad_alloc{};
  SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_app_data(session, const_cast<key_bytes*>(&own_->key_));
  // With a secret there is no certificate to answer with, and no authority that could vouch for the
  // other side's. So only a handshake with the key can succeed.
  if (is_dialler || own_->key_.empty())
    SSL_set_verify(session, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  (is_dialler ? SSL_set_connect_state : SSL_set_accept_state)(session);
}

void tls_session::seal(buffer& bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += record_bytes) {
    const std::scoped_lock lock{mutex_};
    if (is_established_) {
      write(bytes.view().substr(done, record_bytes), sealed_);
    } else {
      greeting_ = bytes.view();
      shake_hands(sealed_);
    }
  }
  bytes.swap(sealed_);
  sealed_.reset(4 * limits::slice_bytes);
}

void tls_session::open(std::string_view received, buffer& plain, buffer& reply) {
  const std::scoped_lock lock{mutex_};
  BIO_write(SSL_get_rbio(session_.get()), received.data(), static_cast<int>(received.size()));
  if (!is_established_)
    shake_hands(reply);
  ERR_clear_error();
  while (is_established_ && BIO_ctrl_pending(SSL_get_rbio(session_.get())) != 0) {
    const auto start = plain.size();
    const int count = SSL_read(session_.get(), plain.extend(record_bytes), record_bytes);
    plain.truncate(start + static_cast<std::size_t>(std::max(count, 0)));
    if (count <= 0 && SSL_get_error(session_.get(), count) != SSL_ERROR_WANT_READ)
      fail();
  }
}

void tls_session::shake_hands(buffer& out) {
  ERR_clear_error();
  const int state = SSL_get_error(session_.get(), SSL_do_handshake(session_.get()));
  drain(out);
  if (state != SSL_ERROR_NONE && state != SSL_ERROR_WANT_READ)
    fail();
  is_established_ = state == SSL_ERROR_NONE;
  if (is_established_ && !greeting_.empty())
    write(std::exchange(greeting_, {}), out);
}

void tls_session::write(std::string_view plain, buffer& out) {
  // A key is good for 2^24 records, and OpenSSL does not count them.
  constexpr std::uint64_t records_per_key = 1U << 16U;
  if (++writes_ % records_per_key == 0)
    SSL_key_update(session_.get(), SSL_KEY_UPDATE_NOT_REQUESTED);
  if (SSL_write(session_.get(), plain.data(), static_cast<int>(plain.size())) <= 0)
    fail();
  drain(out);
}

void tls_session::drain(buffer& out) {
  auto* sent = SSL_get_wbio(session_.get());
  if (const auto size = BIO_ctrl_pending(sent); size != 0)
    BIO_read(sent, out.extend(size), static_cast<int>(size));
}

void tls_session::fail() const {
  auto reason = openssl_reason();
  if (const auto verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK)
    reason = X509_verify_cert_error_string(verdict);
  throw error{
      errc::join_failed,
      fmt::format("TLS failed ({}); see whether both nodes have {}", reason,
                  own_->key_.empty() ? "certificates from the same tls_ca" : "the same secret")};
}

} // namespace partita::detail
