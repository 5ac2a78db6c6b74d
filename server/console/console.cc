#include "server/console/console.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proto/metadata.h"
#include "server/console/authorization.h"
#include "server/console/console_call.h"
#include "server/console/page_files.h"
#include "server/transport/request_trace.h"

namespace ridgeline {
namespace {

// httplib would spend far longer compressing text than the server does on answering.
constexpr const char* kUncompressed = "application/octet-stream";

int HttpStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kInternal:
      return 500;
    case absl::StatusCode::kUnavailable:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 504;
    default:
      return 400;
  }
}

std::optional<std::string> Parameter(const HttpRequest& request, const char* name) {
  const auto found = request.query.find(name);
  return found == request.query.end() ? std::nullopt : std::optional(found->second);
}

HttpReply Refusal(const absl::Status& status) {
  return {HttpStatus(status.code()), "text/plain; charset=utf-8", std::string(status.message())};
}

}  // namespace

Console::Console(RpcServer& rpc, std::shared_ptr<const Gatekeeper> access, Metrics& metrics)
    : rpc_(rpc),
      access_(std::move(access)),
      metrics_(metrics),
      rpc_is_loopback_(IsLoopback(rpc.address())) {}

HttpReply Console::Answer(const HttpRequest& request) {
  const std::string name(request.path == "/" ? "index.html"
                                             : absl::StripPrefix(request.path, "/console/"));
  if (!request.is_post) {
    if (name == "metrics") return {200, kUncompressed, metrics_.Render(rpc_.Describe())};
    return FindPageFile(name).value_or(Refusal(absl::NotFoundError("there is no such page")));
  }
  if (const absl::Status admitted = AdmitToConsole(request, *access_, rpc_is_loopback_);
      !admitted.ok()) {
    if (absl::IsUnauthenticated(admitted)) metrics_.RecordBadCredentials();
    return Refusal(admitted);
  }
  const std::stop_token superseded = BeginTurn(request);
  if (name == "Cancel") return {200, kUncompressed, "{}"};
  for (const ConsoleMethod& method : ConsoleMethods()) {
    if (name != method.name) continue;
    absl::StatusOr<std::string> body = Call(method, request, superseded);
    return body.ok() ? HttpReply{200, kUncompressed, *std::move(body)} : Refusal(body.status());
  }
  return Refusal(absl::NotFoundError("the console has no such method"));
}

std::stop_token Console::BeginTurn(const HttpRequest& request) {
  constexpr size_t kMaxPageLength = 32;
  const std::optional<std::string> page = Parameter(request, "page");
  uint64_t number = 0;
  if (!page.has_value() || !absl::SimpleAtoi(Parameter(request, "turn").value_or(""), &number))
    return {};
  return turns_.Begin(page->substr(0, kMaxPageLength), number);
}

absl::StatusOr<std::string> Console::Call(const ConsoleMethod& method, const HttpRequest& request,
                                          std::stop_token superseded) {
  if (!free_threads_.try_acquire())
    return absl::ResourceExhaustedError(absl::StrCat(kBusyPrefix, "its console is in full use"));
  const absl::Cleanup release = [this] { free_threads_.release(); };
  const std::optional<std::string> scene = Parameter(request, "scene");
  const Caller caller = Caller::Of({"console/" + request.peer, scene}, request.peer);
  RequestTrace trace(metrics_.ForMethod(method.counted_as), caller, /*recorder=*/nullptr);
  ConsoleCall call(rpc_.dispatcher(),
                   {.cancelled = std::move(superseded),
                    .client = std::hash<std::string>()(caller.key),
                    .meter = trace.meter()},
                   scene);
  absl::StatusOr<std::string> body = method.answer(call, request.body);
  trace.End(body.status(), call.queries());
  return body;
}

}  // namespace ridgeline
