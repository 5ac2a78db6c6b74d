#include "engine/scheduler/job_queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "engine/scheduler/admission.h"

namespace ridgeline {
namespace {

// About a sight line's. It stands in until a lane's own work has been measured.
constexpr double kUsualSecondsPerWork = 2e-7;
constexpr double kDearSecondsPerWork = 8e-6;
// So that one slow measurement cannot cut batches to nothing.
constexpr size_t kMinBatchWork = 64;
// A flood's calls take as long again in gRPC as in the queue, and their times vary.
constexpr double kWaitsInADeadline = 4;
constexpr double kRememberedWork = 16'384;
constexpr std::chrono::milliseconds kSweepInterval{20};

size_t NextTurnOf(const Ticket& ticket) {
  return std::min((ticket.job->queries() - ticket.next_query) * ticket.job->weight(),
                  JobQueue::kTurnWork);
}

}  // namespace

absl::Status CheckWanted(const CallControl& control) {
  if (control.cancelled.stop_requested()) return absl::CancelledError("the call was cancelled");
  if (std::chrono::system_clock::now() > control.deadline) {
    return absl::DeadlineExceededError("the deadline passed before the work was done");
  }
  return absl::OkStatus();
}

double JobQueue::Lane::SecondsFor(size_t work) const {
  constexpr double kTrustInUsual = 32;
  return static_cast<double>(work) * (recent_s + kTrustInUsual * kUsualSecondsPerWork) /
         (recent_work + kTrustInUsual);
}

const Job& JobQueue::NextJob() const {
  return *std::ranges::min(busy_lanes_, {}, &Lane::served_s)->waiting.front()->job;
}

absl::Status JobQueue::CheckWait(const CallControl& control) const {
  const auto found = lanes_.find(control.client);
  if (found == lanes_.end() || found->second.load.jobs < kFewRequests) return absl::OkStatus();
  // While this lane goes round, each of the others gets as much time, if it can use it.
  const double own_s = found->second.SecondsFor(found->second.round_work);
  double wait_s = 0;
  for (const Lane* lane : busy_lanes_)
    wait_s += std::min(own_s, lane->SecondsFor(lane->round_work)) / threads_;
  // A client that is held back sends each call when its time is nearly up. Unless those are
  // refused, its own queue never shortens, and none is answered in time.
  const std::chrono::duration<double> left = control.deadline - std::chrono::system_clock::now();
  if (left.count() < kWaitsInADeadline * wait_s)
    return Busy("max_queue_wait_s",
                "behind this client's other requests, this one would miss its deadline");
  if (wait_s <= limits_.queue_wait_s) return absl::OkStatus();
  return Busy("max_queue_wait_s",
              absl::StrFormat("behind this client's other requests, this one would wait over %g s",
                              limits_.queue_wait_s));
}

absl::Status JobQueue::Admit(std::unique_ptr<Job>& job, const CallControl& control) {
  const auto found = lanes_.find(control.client);
  const QueueLoad own = found == lanes_.end() ? QueueLoad() : found->second.load;
  const QueueLoad more{1, job->queries(), job->bytes()};
  if (!HasRoom(limits_.queued_requests, load_.jobs, own.jobs, more.jobs))
    return NoRoom("max_queued_requests", limits_.queued_requests, more.jobs, "requests");
  if (!HasRoom(limits_.queued_queries, load_.queries, own.queries, more.queries))
    return NoRoom("max_queued_queries", limits_.queued_queries, more.queries, "queries");
  if (!HasRoom(limits_.queued_bytes, load_.bytes, own.bytes, more.bytes))
    return NoRoom("max_queued_bytes", limits_.queued_bytes, more.bytes, "bytes");
  Reservation memory(memory_, control.client, MemoryUse::kQueries);
  RETURN_IF_ERROR(memory.Grow(more.bytes));

  Lane& lane = lanes_[control.client];
  for (QueueLoad* load : {&load_, &lane.load})
    *load = {load->jobs + 1, load->queries + more.queries, load->bytes + more.bytes};
  waiting_queries_[job->kernel()] += more.queries;
  if (lane.waiting.empty()) {
    lane.served_s = std::max(lane.served_s, served_s_);
    busy_lanes_.push_back(&lane);
  }
  lane.waiting.push_back(std::make_shared<Ticket>(
      Ticket{std::move(job), control, std::chrono::steady_clock::now(), std::move(memory)}));
  lane.round_work += NextTurnOf(*lane.waiting.back());
  return absl::OkStatus();
}

void JobQueue::Take(const BatchShape& shape, std::vector<Part>& parts) {
  if (const auto now = std::chrono::steady_clock::now(); now >= next_sweep_) {
    next_sweep_ = now + kSweepInterval;
    DropUnwanted(parts);
  }
  // They make a batch of their own, so that their memory is free at once.
  if (!parts.empty()) return;

  const Kernel kernel = NextJob().kernel();
  size_t room = shape.work;
  auto untaken = busy_lanes_.begin();
  do {
    std::iter_swap(untaken,
                   std::ranges::min_element(untaken, busy_lanes_.end(), {}, &Lane::served_s));
    if (untaken == busy_lanes_.begin()) served_s_ = std::max(served_s_, (*untaken)->served_s);
    TakeFrom(**untaken, shape, kernel, room, parts);
  } while (shape.mixes_clients && room > 0 && ++untaken != busy_lanes_.end());
  std::erase_if(busy_lanes_, [](const Lane* lane) { return lane->waiting.empty(); });
}

void JobQueue::TakeFrom(Lane& lane, const BatchShape& shape, Kernel kernel, size_t& room,
                        std::vector<Part>& parts) {
  // Every worker may take a batch before the first has been measured, so those are short.
  const bool is_wary = lane.recent_work == 0;
  const double in_time =
      std::min(shape.seconds / (is_wary ? kDearSecondsPerWork : lane.SecondsFor(1)),
               static_cast<double>(room));
  size_t left = std::min(room, std::max(kMinBatchWork, static_cast<size_t>(in_time)));
  while (left > 0 && !lane.waiting.empty() && lane.waiting.front()->job->kernel() == kernel) {
    const std::shared_ptr<Ticket> ticket = std::move(lane.waiting.front());
    lane.waiting.pop_front();
    ticket->status = CheckWanted(ticket->control);
    const size_t weight = ticket->job->weight();
    const size_t work = parts.emplace_back(Cut(lane, ticket, (left + weight - 1) / weight)).work();
    left -= std::min(left, work);
    room -= std::min(room, work);
    if (ticket->next_query == ticket->job->queries()) continue;

    ticket->turn_work += work;
    if (ticket->turn_work < kTurnWork) {
      lane.waiting.push_front(ticket);
    } else {
      ticket->turn_work = 0;
      lane.waiting.push_back(ticket);
    }
  }
}

// Of a job that is not wanted, it passes over all that is left.
Part JobQueue::Cut(Lane& lane, const std::shared_ptr<Ticket>& ticket, size_t max_queries) {
  const size_t begin = ticket->next_query;
  const size_t left = ticket->job->queries() - begin;
  const size_t taken = ticket->status.ok() ? std::min(left, max_queries) : 0;
  lane.round_work -= NextTurnOf(*ticket);
  ticket->next_query += ticket->status.ok() ? taken : left;
  lane.round_work += NextTurnOf(*ticket);
  waiting_queries_[ticket->job->kernel()] -= ticket->next_query - begin;
  ticket->open_parts += 1;

  Part part{ticket, {.begin = begin, .end = begin + taken}};
  part.charged_s = lane.SecondsFor(part.work());
  lane.served_s += part.charged_s;
  return part;
}

void JobQueue::DropUnwanted(std::vector<Part>& parts) {
  std::erase_if(busy_lanes_, [&](Lane* lane) {
    std::erase_if(lane->waiting, [&](const std::shared_ptr<Ticket>& ticket) {
      ticket->status = CheckWanted(ticket->control);
      if (!ticket->status.ok()) parts.push_back(Cut(*lane, ticket, 0));
      return !ticket->status.ok();
    });
    return lane->waiting.empty();
  });
}

bool JobQueue::Retire(const Part& part, double seconds_taken) {
  Ticket& ticket = *part.ticket;
  Lane& lane = lanes_.at(ticket.control.client);
  const auto work = static_cast<double>(part.work());
  lane.served_s += seconds_taken - part.charged_s;
  // Old measurements fade by the work done since, and sooner if that work was slow.
  const double kept = 1 / (1 + work / kRememberedWork + seconds_taken / limits_.queue_wait_s);
  lane.recent_s = lane.recent_s * kept + seconds_taken;
  lane.recent_work = lane.recent_work * kept + work;

  if (--ticket.open_parts > 0 || ticket.next_query < ticket.job->queries()) return false;
  for (QueueLoad* load : {&load_, &lane.load}) {
    *load = {load->jobs - 1, load->queries - ticket.job->queries(),
             load->bytes - ticket.job->bytes()};
  }
  ticket.memory.Force(0);  // The next job of the same request counts it again.
  if (lane.load.jobs == 0) lanes_.erase(ticket.control.client);
  return true;
}

}  // namespace ridgeline
