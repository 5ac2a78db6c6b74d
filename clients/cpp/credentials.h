// Not for users of the library.
#pragma once

#include <grpcpp/security/credentials.h>

#include <memory>
#include <string>

#include "ridgeline/client.h"

namespace ridgeline {

struct Credentials {
  std::shared_ptr<grpc::ChannelCredentials> channel;
  std::string authorization;  // empty with no token
};

absl::StatusOr<Credentials> LoadCredentials(const ClientOptions& options);

// What to check, for the errors by which gRPC reports a handshake that failed. Often empty.
const char* TlsHint(const ClientOptions& options, const std::string& error);

}  // namespace ridgeline
