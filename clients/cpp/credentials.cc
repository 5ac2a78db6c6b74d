#include "clients/cpp/credentials.h"

#include "absl/strings/match.h"
#include "proto/certificates.h"
#include "proto/secret_file.h"

namespace ridgeline {
namespace {

bool UsesTls(const ClientOptions& options) {
  return options.tls || !options.tls_ca_file.empty() || !options.tls_certificate_file.empty() ||
         !options.tls_key_file.empty() || !options.tls_server_name.empty();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> LoadTls(const ClientOptions& options) {
  if (!UsesTls(options)) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls;
  if (!options.tls_ca_file.empty()) {
    const absl::StatusOr<std::string> authorities = ReadAuthorities(options.tls_ca_file);
    if (!authorities.ok()) return authorities.status();
    tls.pem_root_certs = *authorities;
  }
  if (options.tls_certificate_file.empty() != options.tls_key_file.empty())
    return absl::InvalidArgumentError("a client's certificate and its key must be given together");
  if (!options.tls_key_file.empty()) {
    const auto identity = ReadIdentity(options.tls_certificate_file, options.tls_key_file);
    if (!identity.ok()) return identity.status();
    tls.pem_cert_chain = identity->chain;
    tls.pem_private_key = identity->key;
  }
  return grpc::SslCredentials(tls);
}

}  // namespace

absl::StatusOr<Credentials> LoadCredentials(const ClientOptions& options) {
  const auto channel = LoadTls(options);
  if (!channel.ok()) return channel.status();
  std::string token = options.token;
  if (token.empty() && !options.token_file.empty()) {
    const absl::StatusOr<std::vector<std::string>> tokens = ReadTokens(options.token_file);
    if (!tokens.ok()) return tokens.status();
    token = tokens->front();
  }
  // gRPC aborts on text that a header cannot hold.
  if (!token.empty() && !IsToken(token))
    return absl::InvalidArgumentError("a token must be printable ASCII, with no space or line end");
  return Credentials{*channel, token.empty() ? "" : "Bearer " + token};
}

const char* TlsHint(const ClientOptions& options, const std::string& error) {
  if (absl::StrContains(error, "Peer name")) return "; its certificate is for another name";
  if (absl::StrContains(error, "Ssl handshake failed"))
    return "; check that it uses TLS, and that its certificate is from an authority that is "
           "trusted";
  const bool hung_up =
      absl::StrContains(error, "failed to connect") &&
      (absl::StrContains(error, "Socket closed") || absl::StrContains(error, "reset by peer") ||
       absl::StrContains(error, "Broken pipe") || absl::StrContains(error, "Handshake") ||
       absl::StrContains(error, "Unwrap failed"));
  if (!hung_up) return "";
  return UsesTls(options) ? "; check that it uses TLS, and accepts this client's certificate"
                          : "; it may need TLS";
}

}  // namespace ridgeline
