#include "loadtest/load/callers.h"

#include <grpcpp/generic/generic_stub.h>

#include <condition_variable>
#include <deque>
#include <utility>

#include "base/mutex.h"
#include "loadtest/load/raw_call.h"
#include "proto/recording/format.h"

namespace ridgeline::load {
namespace {

using Bidirectional = grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// Takes one message of a reply without parsing it, and returns whether another follows.
bool Absorb(const Workload& workload, const grpc::ByteBuffer& message, Outcome& outcome) {
  const grpc::Slice whole = Flatten(message);
  const std::string_view bytes = View(whole);
  const std::string_view method = workload.method;
  outcome.digest = recording::Digest(method.substr(method.rfind('/') + 1), bytes, outcome.digest);
  outcome.terrain_hash = recording::TerrainHashOf(bytes);
  v1::DetectCollisionsResponse step;
  return workload.method.ends_with("StreamCollisions") &&
         step.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && step.more();
}

// A call that sends one message. On the wire a unary call is no different.
class SingleCall final : public Bidirectional {
 public:
  SingleCall(const Connection& connection, const Workload& workload, const Order& order,
             const Caller::Done& done)
      : workload_(workload), order_(order), done_(done) {
    outcome_.request_id = connection.Configure(context_, connection.NextDeadline());
    grpc::GenericStub stub(connection.channel());
    const grpc::ByteBuffer& request = workload.requests[order.request];
    if (workload.transport == Transport::kUnary) {
      stub.UnaryCall(&context_, workload.method, {}, &request, &reply_,
                     [this](const grpc::Status& status) {
                       if (status.ok()) Absorb(workload_, reply_, outcome_);
                       outcome_.grpc_has_retried = !WasCutShort(context_);
                       OnDone(status);
                     });
      return;
    }
    stub.PrepareBidiStreamingCall(&context_, workload.method, {}, this);
    StartWriteLast(&request, {});
    StartRead(&reply_);
    StartCall();
  }

 private:
  void OnReadDone(bool ok) override {
    if (!ok) return;
    Absorb(workload_, reply_, outcome_);
    outcome_.grpc_has_retried = false;
    StartRead(&reply_);
  }

  void OnDone(const grpc::Status& status) override {
    Outcome outcome = std::move(outcome_);
    outcome.status = status;
    const Order order = order_;
    const Caller::Done& done = done_;
    delete this;
    done(order, outcome);
  }

  const Workload& workload_;
  const Order order_;
  const Caller::Done& done_;
  grpc::ClientContext context_;
  grpc::ByteBuffer reply_;
  Outcome outcome_;
};

class SingleCaller final : public Caller {
 public:
  SingleCaller(const Connection& connection, const Workload& workload, Done done)
      : connection_(connection), workload_(workload), done_(std::move(done)) {}

  void Send(const Order& order) override { new SingleCall(connection_, workload_, order, done_); }

 private:
  const Connection& connection_;
  const Workload& workload_;
  const Done done_;
};

// Keeps one stream open. When that ends, all that it had not answered fail with it.
class StreamCaller final : public Caller {
 public:
  StreamCaller(const Connection& connection, const Workload& workload, Done done)
      : connection_(connection), workload_(workload), done_(std::move(done)) {}

  ~StreamCaller() override {
    MutexLock lock(mutex_);
    if (current_ != nullptr) current_->context.TryCancel();
    closed_.wait(lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return streams_ == 0; });
  }

  void Send(const Order& order) override {
    const MutexLock lock(mutex_);
    if (current_ == nullptr) current_ = new Stream(*this);
    current_->unanswered.emplace_back(order, Clock::now());
    current_->WriteNext();
  }

  void CheckTimeouts() override {
    const MutexLock lock(mutex_);
    if (current_ == nullptr || current_->unanswered.empty() ||
        Clock::now() - current_->unanswered.front().second < connection_.options().timeout) {
      return;
    }
    current_->has_timed_out = true;
    current_->context.TryCancel();
  }

 private:
  // gRPC never runs one of these reactions on the thread that starts an operation.
  struct Stream final : Bidirectional {
    explicit Stream(StreamCaller& its_owner) : owner(its_owner) {
      ++owner.streams_;
      owner.connection_.Configure(context, std::nullopt);
      grpc::GenericStub(owner.connection_.channel())
          .PrepareBidiStreamingCall(&context, owner.workload_.method, {}, this);
      AddHold();  // for the writes that Send starts
      StartRead(&reply);
      StartCall();
    }

    void WriteNext() {
      owner.mutex_.AssertHeld();
      if (is_writing || written == unanswered.size() || owner.current_ != this) return;
      is_writing = true;
      StartWrite(&owner.workload_.requests[unanswered[written++].first.request]);
    }

    void OnWriteDone(bool ok) override {
      const MutexLock lock(owner.mutex_);
      is_writing = !ok;
      WriteNext();
    }

    void OnReadDone(bool ok) override {
      if (ok && Absorb(owner.workload_, reply, outcome)) return StartRead(&reply);
      MutexLock lock(owner.mutex_);
      if (!ok || written == 0) {
        owner.current_ = nullptr;
        lock.unlock();
        if (ok) context.TryCancel();
        return RemoveHold();
      }
      const Order order = unanswered.front().first;
      unanswered.pop_front();
      --written;
      lock.unlock();
      const Outcome answered = std::exchange(outcome, {});
      StartRead(&reply);
      owner.done_(order, answered);
    }

    void OnDone(const grpc::Status& status) override {
      outcome = {status, /*grpc_has_retried=*/false};
      if (status.ok()) outcome.status = {grpc::StatusCode::INTERNAL, "the stream ended early"};
      if (has_timed_out) outcome.status = {grpc::StatusCode::DEADLINE_EXCEEDED, ""};
      StreamCaller& caller = owner;
      for (const auto& [order, sent] : unanswered) caller.done_(order, outcome);
      delete this;
      const MutexLock lock(caller.mutex_);
      --caller.streams_;
      caller.closed_.notify_all();
    }

    StreamCaller& owner;
    grpc::ClientContext context;
    grpc::ByteBuffer reply;
    Outcome outcome;
    std::deque<std::pair<Order, Clock::time_point>> unanswered;
    size_t written = 0;
    bool is_writing = false;
    bool has_timed_out = false;
  };

  const Connection& connection_;
  const Workload& workload_;
  const Done done_;
  Mutex mutex_;
  std::condition_variable closed_;
  Stream* current_ ABSL_GUARDED_BY(mutex_) = nullptr;
  int streams_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

std::unique_ptr<Caller> MakeCaller(const Connection& connection, const Workload& workload,
                                   Caller::Done done) {
  if (workload.transport == Transport::kScene)
    return MakeSceneCaller(connection.options(), workload, std::move(done));
  if (workload.transport == Transport::kStream)
    return std::make_unique<StreamCaller>(connection, workload, std::move(done));
  return std::make_unique<SingleCaller>(connection, workload, std::move(done));
}

}  // namespace ridgeline::load
