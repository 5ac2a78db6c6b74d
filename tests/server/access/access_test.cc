#include "server/access/access.h"

#include "proto/secret_file.h"
#include "tests/support/serving/keys.h"
#include "tests/support/serving/raw_call.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

using enum absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// From the descriptor, so that no later method can be forgotten.
std::vector<std::string> EveryMethod() {
  std::vector<std::string> methods{
      "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch",
      "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"};
  const auto& service = *v1::GetInfoRequest::descriptor()->file()->service(0);
  for (int i = 0; i < service.method_count(); ++i)
    methods.push_back("/" + service.full_name() + "/" + service.method(i)->name());
  return methods;
}

class AccessTest : public testing::Test {
 protected:
  void Guard(const AccessFiles& files) {
    access_ = std::make_shared<Gatekeeper>(files);
    ASSERT_EQ(access_->Load(), absl::OkStatus());
    served_.Restart({.access = access_, .health_address = Address{"127.0.0.1", 0}});
  }
  std::shared_ptr<grpc::Channel> TlsChannel(const std::string& identity = "") const {
    grpc::SslCredentialsOptions tls{ReadFile(keys_.Certificate("ca"))};
    if (!identity.empty()) {
      tls.pem_private_key = ReadFile(keys_.Key(identity));
      tls.pem_cert_chain = ReadFile(keys_.Certificate(identity));
    }
    return grpc::CreateChannel(served_.address(), grpc::SslCredentials(tls));
  }
  absl::Status Ask(ClientOptions options) const {
    options.max_attempts = 1;
    return served_.Connect(options).GetInfo().status();
  }

  Keys keys_;
  const std::string certificate_ = keys_.Certificate("server");
  const std::string key_ = keys_.Key("server");
  const std::string ca_ = keys_.Certificate("ca");
  const std::string tokens_ = keys_.WriteTokens(std::string(kToken) + "\n" + kOtherToken + "\n");
  std::shared_ptr<Gatekeeper> access_;
  Served served_{Farm()};
};

TEST_F(AccessTest, EveryMethodRefusesAWrongOrMissingToken) {
  const std::string token = kToken;
  const std::vector<std::string> wrong{"",
                                       "Bearer ",
                                       token,
                                       "Basic " + token,
                                       "Bearer " + token + "x",
                                       "Bearer " + token.substr(0, token.size() - 1)};
  ASSERT_EQ(EveryMethod().size(), 22);
  for (const bool has_tls : {false, true}) {
    Guard(has_tls ? AccessFiles{certificate_, key_, "", tokens_} : AccessFiles{.tokens = tokens_});
    const auto channel = has_tls ? TlsChannel() : PlainChannel(served_.address());
    for (const std::string& method : EveryMethod()) {
      SCOPED_TRACE(method);
      EXPECT_EQ(RawCall(channel, method).status.error_code(), grpc::UNAUTHENTICATED);
      for (const std::string& value : wrong) {
        const grpc::Status status = RawCall(channel, method, "", {{"authorization", value}}).status;
        EXPECT_EQ(status.error_code(), grpc::UNAUTHENTICATED) << value;
        EXPECT_THAT(status.error_message(), Not(HasSubstr("0123")));
      }
      // An empty request is malformed for some.
      for (const std::string& right : {"Bearer " + token, std::string("bearer ") + kOtherToken}) {
        EXPECT_THAT(RawCall(channel, method, "", {{"authorization", right}}).status.error_code(),
                    testing::AnyOf(grpc::OK, grpc::INVALID_ARGUMENT));
      }
    }
    EXPECT_TRUE(IsServing(served_.rpc->health_address()->ToString()));
  }
  EXPECT_EQ(served_.Metric(R"(ridgeline_refusals_total{reason="credentials"})"), 2 * 22 * 7);
}

TEST_F(AccessTest, EveryMethodRefusesAWrongOrMissingCertificate) {
  Guard({certificate_, key_, ca_});
  const auto probes = PlainChannel(served_.rpc->health_address()->ToString());
  const auto refused = {PlainChannel(served_.address()), TlsChannel(), TlsChannel("stranger")};
  const auto admitted = TlsChannel("client");
  for (const std::string& method : EveryMethod()) {
    SCOPED_TRACE(method);
    for (const auto& channel : refused)
      EXPECT_EQ(RawCall(channel, method).status.error_code(), grpc::UNAVAILABLE);
    EXPECT_THAT(RawCall(admitted, method).status.error_code(),
                testing::AnyOf(grpc::OK, grpc::INVALID_ARGUMENT));
    if (method.starts_with("/ridgeline")) {
      EXPECT_EQ(RawCall(probes, method).status.error_code(), grpc::UNIMPLEMENTED);
    }
  }
}

TEST_F(AccessTest, TheLibraryPresentsItsCredentialsOnCallsStreamsAndScenes) {
  Guard({certificate_, key_, ca_, tokens_});
  const Client client = served_.Connect({.max_items_per_message = 10,
                                         .tls_ca_file = ca_,
                                         .tls_certificate_file = keys_.Certificate("client"),
                                         .tls_key_file = keys_.Key("client"),
                                         .token_file = tokens_});
  EXPECT_EQ(
      Must(client.CheckSight(AsRequest(SampleLines(*Farm(), kGroundLines, 50, 1)))).statuses_size(),
      50);
  EXPECT_EQ(Say(*Join(client, "drives_clock: true"), "advance_to_s: 1").ticks.size(), 1);
}

TEST_F(AccessTest, TheLibrarySaysWhatIsWrong) {
  Guard({certificate_, key_, "", tokens_});
  EXPECT_THAT(Ask({}), IsError(kUnavailable, "it may need TLS"));
  EXPECT_THAT(Ask({.tls_ca_file = keys_.Certificate("stranger")}),
              IsError(kUnavailable, "an authority that is trusted"));
  EXPECT_THAT(Ask({.tls_ca_file = ca_, .tls_server_name = "elsewhere"}),
              IsError(kUnavailable, "for another name"));
  EXPECT_THAT(Ask({.timeout = std::chrono::milliseconds(300), .wait_for_server = true}),
              IsError(kDeadlineExceeded, "it may need TLS"));
  EXPECT_THAT(Ask({.tls_ca_file = ca_}), IsError(kUnauthenticated, "needs a token"));
  EXPECT_THAT(Ask({.tls_ca_file = ca_, .token = "guess"}),
              IsError(kUnauthenticated, "is not one of"));
  EXPECT_THAT(Ask({.tls_ca_file = ca_, .token = "two\nlines"}),
              IsError(kInvalidArgument, "printable"));
  EXPECT_THAT(Ask({.tls_ca_file = key_}),
              IsError(kInvalidArgument, "server.key: holds no PEM certificate"));
  EXPECT_THAT(Ask({.tls_key_file = key_}), IsError(kInvalidArgument, "given together"));
  const auto stream = served_.Connect({.token_file = "absent"}).OpenSightStream();
  const absl::Status sent = stream->Send({});
  EXPECT_THAT(sent.ok() ? stream->Receive().status() : sent,
              IsError(kInvalidArgument, "absent: cannot be read"));
}

TEST_F(AccessTest, NewCredentialsTakeOverOnlyIfAllAreGood) {
  Guard({certificate_, key_, "", tokens_});
  const Client connected = served_.Connect({.tls_ca_file = ca_, .token = kToken});
  ASSERT_TRUE(connected.GetInfo().ok());
  keys_.Make("server", "stranger");
  keys_.WriteTokens("# nobody\n");
  EXPECT_THAT(access_->Load(), IsError(kInvalidArgument, "has no token"));
  EXPECT_TRUE(Ask({.tls_ca_file = ca_, .token = kToken}).ok());

  keys_.WriteTokens(kOtherToken);
  ASSERT_TRUE(access_->Load().ok());
  EXPECT_EQ(connected.GetInfo().status().code(), kUnauthenticated);
  EXPECT_EQ(Ask({.tls_ca_file = ca_, .token = kOtherToken}).code(), kUnavailable);
  EXPECT_TRUE(Ask({.tls_ca_file = keys_.Certificate("stranger"), .token = kOtherToken}).ok());
  EXPECT_NEAR(served_.Metric("ridgeline_certificate_expiry_timestamp_seconds"),
              static_cast<double>(std::time(nullptr)) + 2 * 86'400, 600);
}

TEST_F(AccessTest, FilesThatCannotWorkAreNamed) {
  const auto load = [](const AccessFiles& files) { return Gatekeeper(files).Load(); };
  EXPECT_THAT(load({certificate_, keys_.Key("client")}),
              IsError(kInvalidArgument, "client.key: is not the key of"));
  EXPECT_THAT(load({key_, certificate_}),
              IsError(kInvalidArgument, "server.key: holds no PEM certificate"));
  EXPECT_THAT(load({certificate_, certificate_}),
              IsError(kInvalidArgument, "holds no PEM private key"));
  EXPECT_THAT(load({certificate_, key_, "/"}), IsError(kInvalidArgument, "Is a directory"));
  const absl::Status spaced = load({.tokens = keys_.WriteTokens("\nalice s3cret-s3cret\n")});
  EXPECT_THAT(spaced, IsError(kInvalidArgument, "tokens:2: a token must be"));
  EXPECT_THAT(std::string(spaced.message()), Not(HasSubstr("s3cret")));
}

TEST_F(AccessTest, TokenFilesAreReadAsEditorsSaveThem) {
  EXPECT_THAT(Must(ReadTokens(keys_.WriteTokens(
                  "\xEF\xBB\xBF"
                  "abcdefgh\r\n\r\n# old: zzzzzzzz\r\n  ijk#lmno\t# the lab\rpqrstuv="))),
              ElementsAre("abcdefgh", "ijk#lmno", "pqrstuv="));
}

}  // namespace
}  // namespace ridgeline
