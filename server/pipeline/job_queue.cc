#include "server/pipeline/job_queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ridgeline {
namespace {

absl::Status Full(size_t limit, const char* unit) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the server is busy: this request would take its queue over the limit of ",
                   limit, " ", unit));
}

}  // namespace

absl::Status CheckWanted(const CallControl& control) {
  if (control.cancelled.stop_requested()) return absl::CancelledError("the call was cancelled");
  if (std::chrono::system_clock::now() > control.deadline) {
    return absl::DeadlineExceededError("the deadline passed before the work was done");
  }
  return absl::OkStatus();
}

absl::Status JobQueue::Admit(std::unique_ptr<Job>& job, const CallControl& control) {
  if (held_.jobs + 1 > limits_.jobs) return Full(limits_.jobs, "requests");
  if (held_.queries + job->queries() > limits_.queries) return Full(limits_.queries, "queries");
  if (held_.bytes + job->bytes() > limits_.bytes) return Full(limits_.bytes, "bytes");
  held_.jobs += 1;
  held_.queries += job->queries();
  held_.bytes += job->bytes();
  waiting_queries_ += job->queries();
  auto ticket = std::make_shared<Ticket>();
  ticket->job = std::move(job);
  ticket->control = control;
  ticket->admitted = std::chrono::steady_clock::now();
  waiting_.push_back(std::move(ticket));
  return absl::OkStatus();
}

void JobQueue::Take(size_t max_queries, std::vector<Part>& parts) {
  size_t room = max_queries;
  while (room > 0 && !waiting_.empty()) {
    const std::shared_ptr<Ticket> ticket = std::move(waiting_.front());
    waiting_.pop_front();
    ticket->status = CheckWanted(ticket->control);

    const size_t begin = ticket->next_query;
    const size_t left = ticket->job->queries() - begin;
    const size_t weight = ticket->job->weight();
    const size_t taken = ticket->status.ok() ? std::min(left, (room + weight - 1) / weight) : 0;
    parts.push_back({ticket, {.begin = begin, .end = begin + taken}});
    room -= std::min(room, taken * weight);
    ticket->open_parts += 1;
    ticket->next_query += ticket->status.ok() ? taken : left;
    waiting_queries_ -= ticket->next_query - begin;
    if (ticket->next_query == ticket->job->queries()) continue;

    ticket->turn_queries += taken * weight;
    if (ticket->turn_queries < kTurnQueries) {
      waiting_.push_front(ticket);
    } else {
      ticket->turn_queries = 0;
      waiting_.push_back(ticket);
    }
  }
}

bool JobQueue::Retire(const Part& part) {
  Ticket& ticket = *part.ticket;
  if (--ticket.open_parts > 0 || ticket.next_query < ticket.job->queries()) return false;
  held_.jobs -= 1;
  held_.queries -= ticket.job->queries();
  held_.bytes -= ticket.job->bytes();
  return true;
}

}  // namespace ridgeline
