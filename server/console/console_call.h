// ConsoleCall: one of the console's requests, on its way through the handlers that gRPC's calls
// use. It is admitted and bounded as they are, and its thread waits for the answer.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "server/transport/dispatcher.h"

namespace ridgeline {

class ConsoleCall {
 public:
  ConsoleCall(Dispatcher& dispatcher, CallControl control, const std::optional<std::string>& scene)
      : dispatcher_(dispatcher),
        control_(WithDeadline(std::move(control))),
        call_(dispatcher.Begin(control_, scene)),
        account_(dispatcher.budget(), control_.client, [] {}) {}

  Scenes& scenes() const { return dispatcher_.scenes(); }
  // Once it has been admitted.
  const World& world() const { return *call_->world; }
  size_t queries() const { return queries_; }

  // The memory counts against the server's limit until this ends.
  absl::Status Hold(size_t bytes) {
    ASSIGN_OR_RETURN(shares_.emplace_back(), account_.Take(bytes, held_));
    held_ += bytes;
    return absl::OkStatus();
  }

  absl::Status Admit(size_t request_bytes) {
    RETURN_IF_ERROR(call_.status());
    RETURN_IF_ERROR(call_->engine().CheckWait(*call_));
    return Hold(BytesToAnswer(request_bytes));
  }

  template <typename Response, typename Request>
  absl::StatusOr<Response> Ask(const Request& request) {
    return AwaitResponse<Response>([&](Response& response, const Respond& respond) {
      ridgeline::Handle(request, response, *call_, respond);
    });
  }

  template <typename Response, typename Request>
  absl::StatusOr<Parts<Response>> Plan(const Request& request) {
    RETURN_IF_ERROR(call_.status());
    return Await<Parts<Response>>([&](const Done<Parts<Response>>& done) {
      ridgeline::Plan(request, *call_, nullptr, done);
    });
  }

  template <typename Response>
  absl::StatusOr<Response> Ask(const Parts<Response>& parts, size_t part) {
    return AwaitResponse<Response>([&](Response& response, const Respond& respond) {
      parts.handle(part, response, *call_, respond);
    });
  }

 private:
  static constexpr std::chrono::seconds kTimeout{30};

  static CallControl WithDeadline(CallControl control) {
    control.deadline = std::chrono::system_clock::now() + kTimeout;
    return control;
  }

  template <typename Response, typename Start>
  absl::StatusOr<Response> AwaitResponse(Start start) {
    RETURN_IF_ERROR(call_.status());
    Response response;
    ASSIGN_OR_RETURN(const size_t queries, Await<size_t>([&](const Done<size_t>& done) {
                       start(response, [done](const absl::Status& status, size_t count) {
                         Deliver(done, status, count);
                       });
                     }));
    queries_ += queries;
    return response;
  }

  Dispatcher& dispatcher_;
  const CallControl control_;
  const absl::StatusOr<Call> call_;
  ByteBudget::Account account_;
  std::vector<ByteBudget::Account::Share> shares_;
  size_t held_ = 0;
  size_t queries_ = 0;
};

}  // namespace ridgeline
