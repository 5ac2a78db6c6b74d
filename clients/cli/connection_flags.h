// The flags by which every client program finds a server and gets in.
#pragma once

#include <CLI/App.hpp>
#include <string>

#include "ridgeline/client.h"

namespace ridgeline {

// A token is never a flag's value, since other users can read command lines.
inline void AddConnectionFlags(CLI::App& app, ClientOptions& options) {
  const auto add = [&app](const char* flag, const char* type, std::string& value,
                          const char* help) {
    // An empty value, as from a variable that is not set, must not switch a guard off.
    const auto check = [](const std::string& given) {
      return given.empty() ? "needs a value" : "";
    };
    return app.add_option(flag, value, help)->check(check)->type_name(type)->group("Connection");
  };
  add("--server", "HOST:PORT", options.address, "The server")->capture_default_str();
  app.add_flag("--tls", options.tls, "Use TLS, and trust the system's authorities")
      ->group("Connection");
  add("--tls-ca", "FILE", options.tls_ca_file, "Use TLS, and trust these instead");
  add("--tls-cert", "FILE", options.tls_certificate_file, "This client's certificate chain");
  add("--tls-key", "FILE", options.tls_key_file, "Its private key");
  add("--tls-server-name", "NAME", options.tls_server_name, "The name on the server's certificate");
  add("--token-file", "FILE", options.token_file, "Send the first bearer token in this file");
  add("--client-name", "NAME", options.name, "What the server's metrics and log call this client");
  add("--terrain-hash", "HASH", options.terrain_hash, "Refuse answers about any other terrain");
}

}  // namespace ridgeline
