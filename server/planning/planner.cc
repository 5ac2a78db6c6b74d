#include "server/planning/planner.h"

#include <sys/resource.h>
#include <unistd.h>

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/planning/route_finder.h"

namespace ridgeline {
namespace {

// On a busy core a planner then gets about a tenth of the time.
constexpr int kNiceness = 10;

}  // namespace

struct Planner::Call {
  const World& world;
  PlanQuery query;
  CallControl control;
  Done<PlanAnswer> done;

  size_t next_route = 0;
  size_t next_point = 0;
  int working = 0;
  absl::Status status;
  size_t reply_points = 0;
  PlanAnswer answer;

  bool has_more() const { return status.ok() && next_route < query.waypoints.size(); }
};

Planner::Planner(Engine& engine, const PlannerLimits& limits) : engine_(engine), limits_(limits) {
  for (int i = 0; i < engine.threads(); ++i) threads_.emplace_back([this] { Work(); });
}

Planner::~Planner() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  threads_.clear();
}

void Planner::Start(const World& world, const PlanQuery& query, const CallControl& control,
                    Done<PlanAnswer> done) {
  if (query.waypoints.size() == 0) return done(PlanAnswer());
  std::unique_lock lock(mutex_);
  if (unfinished_ == limits_.requests) {
    lock.unlock();
    return done(
        absl::ResourceExhaustedError(absl::StrCat("the server is busy: it has ", limits_.requests,
                                                  " requests for routes, which is its limit")));
  }
  ++unfinished_;
  waiting_.push_back(std::make_shared<Call>(Call{world, query, control, std::move(done)}));
  changed_.notify_all();
}

void Planner::Work() {
  // On Linux this is the thread's own.
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kNiceness);
  std::shared_ptr<Call> call;
  std::optional<RouteFinder> finder;  // of `call`
  while (true) {
    std::unique_lock lock(mutex_);
    if (finder.has_value() && (waiting_.empty() || waiting_.front() != call)) {
      lock.unlock();
      finder.reset();
      continue;
    }
    changed_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    call = std::move(waiting_.front());
    waiting_.pop_front();
    const Polylines& waypoints = call->query.waypoints;
    const size_t route = call->next_route++;
    const size_t first =
        std::exchange(call->next_point, call->next_point + waypoints.PointsOf(route));
    ++call->working;
    if (call->has_more()) waiting_.push_back(call);
    lock.unlock();

    if (!finder.has_value())
      finder.emplace(engine_, call->world, call->query, call->control, limits_.search_bytes);
    const absl::Status wanted = CheckWanted(call->control);
    if (Record(*call, route,
               wanted.ok()
                   ? finder->Plan(waypoints.points.Slice(first, first + waypoints.PointsOf(route)))
                   : wanted)) {
      Deliver(std::exchange(call->done, nullptr), call->status, call->answer);
    }
  }
}

bool Planner::Record(Call& call, size_t route, absl::StatusOr<PlannedRoute> planned) {
  const std::lock_guard lock(mutex_);
  call.status.Update(planned.status());
  if (planned.ok()) {
    call.reply_points += planned->points.size();
    if (call.answer.routes.size() <= route) call.answer.routes.resize(route + 1);
    call.answer.routes[route] = *std::move(planned);
  }
  if (call.reply_points > limits_.reply_points) {
    call.status.Update(
        absl::ResourceExhaustedError(absl::StrCat("the routes have over ", limits_.reply_points,
                                                  " points between them; ask for fewer at once")));
  }
  if (!call.status.ok())
    std::erase_if(waiting_, [&](const auto& other) { return other.get() == &call; });
  const bool is_finished = --call.working == 0 && !call.has_more();
  if (is_finished) --unfinished_;
  return is_finished;
}

}  // namespace ridgeline
