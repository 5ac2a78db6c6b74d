// Certificates and tokens for one test, made by the openssl command.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "tests/support/files.h"

namespace ridgeline {

inline constexpr const char* kToken = "first-0123456789abcdef";
inline constexpr const char* kOtherToken = "second-fedcba9876543210";

// `ca` has signed `server` and `client`. `stranger` has signed only itself.
class Keys {
 public:
  Keys() {
    Make("ca", "");
    Make("stranger", "");
    Make("server", "ca");
    Make("client", "ca");
  }

  // Writes NAME.crt and NAME.key, good for 127.0.0.1.
  void Make(const std::string& name, const std::string& signer) const {
    const std::string command =
        "cd '" + folder_.Path("") +
        "' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256" +
        " -noenc -days 2 -addext subjectAltName=IP:127.0.0.1 -subj /CN=" + name + " -keyout " +
        name + ".key -out " + name + ".crt 2>/dev/null" +
        (signer.empty() ? "" : " -CA " + signer + ".crt -CAkey " + signer + ".key");
    if (std::system(command.c_str()) != 0) throw std::runtime_error("openssl failed: " + command);
  }

  std::string Certificate(const std::string& name) const { return folder_.Path(name + ".crt"); }
  std::string Key(const std::string& name) const { return folder_.Path(name + ".key"); }
  std::string WriteTokens(const std::string& text) const { return folder_.Write("tokens", text); }

 private:
  Scratch folder_;
};

}  // namespace ridgeline
