// ConsoleCall: one of the console's requests, on its way through the handlers that gRPC's calls
// use. It is admitted and bounded as they are, and its thread waits for the answer.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "server/transport/dispatcher.h"

namespace ridgeline {

class ConsoleCall {
 public:
  // All that comes from one address is one client.
  ConsoleCall(Dispatcher& dispatcher, const std::string& peer)
      : control_{std::chrono::system_clock::now() + kTimeout,
                 {},
                 std::hash<std::string>()("console " + peer)},
        call_(dispatcher.Begin(control_, std::nullopt)),
        account_(dispatcher.budget(), control_.client, [] {}) {}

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
    RETURN_IF_ERROR(call_.status());
    Response response;
    const auto outcome = std::make_shared<std::promise<std::pair<absl::Status, size_t>>>();
    ridgeline::Handle(request, response, *call_,
                      [outcome](const absl::Status& status, size_t queries) {
                        outcome->set_value({status, queries});
                      });
    const auto [status, queries] = outcome->get_future().get();
    RETURN_IF_ERROR(status);
    queries_ += queries;
    return response;
  }

  absl::StatusOr<ViewshedPlan> Plan(const v1::StreamViewshedRequest& request) {
    RETURN_IF_ERROR(call_.status());
    const auto plan = std::make_shared<std::promise<absl::StatusOr<ViewshedPlan>>>();
    ridgeline::Plan(request, *call_, [plan](absl::StatusOr<ViewshedPlan> planned) {
      plan->set_value(std::move(planned));
    });
    return plan->get_future().get();
  }

 private:
  static constexpr std::chrono::seconds kTimeout{30};

  const CallControl control_;
  const absl::StatusOr<Call> call_;
  ByteBudget::Account account_;
  std::vector<ByteBudget::Account::Share> shares_;
  size_t held_ = 0;
  size_t queries_ = 0;
};

}  // namespace ridgeline
