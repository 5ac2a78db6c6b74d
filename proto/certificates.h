// PEM files, checked here because gRPC's own errors name neither the file nor the fault.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace ridgeline {

struct Identity {
  std::string chain;
  std::string key;
  int64_t expiry_s = 0;  // since 1970
};

// Refuses a certificate that has expired, or is not the key's.
absl::StatusOr<Identity> ReadIdentity(const std::string& certificate_file,
                                      const std::string& key_file);
absl::StatusOr<std::string> ReadAuthorities(const std::string& path);

}  // namespace ridgeline
