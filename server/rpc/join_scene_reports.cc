#include "server/rpc/join_scene_reports.h"

#include <algorithm>
#include <span>

#include "server/rpc/reply_fields.h"

namespace ridgeline {
namespace {

// No list's item takes more than this, with the longest ids and names.
constexpr size_t kBytesPerMessage = size_t{3} << 20;
constexpr size_t kBytesPerNumber = 10;
constexpr size_t kBytesPerCollision = 400;
constexpr size_t kBytesPerAnswer = 1'024;

void Write(const Vector3& vector, v1::Vector3& message) {
  message.set_x(vector.x);
  message.set_y(vector.y);
  message.set_z(vector.z);
}

void Write(const scene::Collision& collision, v1::CollisionEvent& message) {
  message.set_id(collision.id);
  message.set_ends(collision.ends);
  message.set_time_s(collision.time_s);
  message.set_a(collision.a);
  message.set_kind(ToWire(collision.kind));
  message.set_b(collision.b);
  message.set_feature_id(collision.feature_id);
  message.set_feature_class(static_cast<v1::FeatureClass>(collision.feature_class));
  message.set_depth_m(collision.depth_m);
  Write(collision.normal, *message.mutable_normal());
  Write(collision.point, *message.mutable_point());
}

void Write(const scene::RouteEvent& event, v1::RouteEvent& message) {
  static_assert(static_cast<int>(scene::RouteEvent::Kind::kEnded) + 1 == v1::RouteEventKind_MAX);
  message.set_entity(event.entity);
  message.set_journey_id(event.journey);
  message.set_kind(static_cast<v1::RouteEventKind>(static_cast<int>(event.kind) + 1));
  message.set_time_s(event.time_s);
  if (event.route == nullptr) return;
  v1::Routes& route = *message.mutable_route();
  WritePoints(event.route->points.view(), route.mutable_points());
  route.add_point_counts(event.route->points.size());
  route.mutable_way_ids()->Assign(event.route->way_ids.begin(), event.route->way_ids.end());
  WriteColumn(event.route->times_s, route.mutable_times_s());
  message.set_start_s(event.start_s);
  if (event.halt_s != HUGE_VAL) message.set_halt_s(event.halt_s);
  if (event.cause == Cause::kNone) return;
  message.set_cause(static_cast<v1::Cause>(event.cause));
  message.set_feature_id(event.feature_id);
  message.set_feature_class(ToWire(event.feature_class));
  Write(event.point, *message.mutable_point());
}

class Writer {
 public:
  Writer(const scene::Report& report, ReportKind kind, TakeMessage take)
      : report_(report), kind_(kind), take_(take) {
    Begin();
  }

  void WriteAll() && {
    for (const scene::Answer& answer : report_.answers) {
      WriteSight(answer);
      WriteCollisions(answer);
      WriteArea(answer);
      if (answer.status.ok()) continue;
      v1::QuestionError& error = *WithRoomFor(kBytesPerAnswer).add_errors();
      error.set_question(answer.question);
      error.set_code(static_cast<int>(answer.status.code()));
      error.set_error(std::string(answer.status.message()));
    }
    for (const auto& [id, status] : report_.placements) {
      v1::EntityPlacement& placement = *WithRoomFor(2 * kBytesPerNumber).add_placements();
      placement.set_id(id);
      placement.set_status(ToWire(status));
    }
    for (const scene::RouteEvent& event : report_.routes) {
      v1::RouteEvent own;
      Write(event, own);
      WithRoomFor(own.ByteSizeLong() + kBytesPerNumber).mutable_routes()->Add(std::move(own));
    }
    take_(message_);
  }

 private:
  v1::SceneReport& Last() {
    return *(kind_ == ReportKind::kTick ? message_.mutable_tick() : message_.mutable_snapshot());
  }

  void Begin() {
    message_.Clear();
    bytes_ = 0;
    Last().set_tick(report_.tick);
    Last().set_time_s(report_.time_s);
    Last().set_edit_number(report_.edit_number);
  }

  v1::SceneReport& WithRoomFor(size_t bytes) {
    if (bytes_ > 0 && bytes_ + bytes > kBytesPerMessage) {
      message_.set_more(true);
      take_(message_);
      Begin();
    }
    bytes_ += bytes;
    return Last();
  }

  // Calls `write(report, part)` with parts of the list that each fit a message.
  template <typename T, typename WritePart>
  void InParts(const std::vector<T>& list, size_t bytes_each, WritePart write) {
    for (std::span<const T> rest = list; !rest.empty();) {
      const size_t count = std::min(rest.size(), kBytesPerMessage / bytes_each);
      write(WithRoomFor(kBytesPerAnswer + count * bytes_each), rest.first(count));
      rest = rest.subspan(count);
    }
  }

  // The answer to add to. One that has begun things is not given ends, which come first.
  template <typename Message>
  static Message& AnswerIn(google::protobuf::RepeatedPtrField<Message>& answers,
                           const std::string& question, bool may_go_on) {
    if (!may_go_on || answers.empty() || answers.rbegin()->question() != question) {
      answers.Add()->set_question(question);
    }
    return *answers.rbegin();
  }

  void WriteSight(const scene::Answer& answer) {
    for (const bool gains : {false, true}) {
      InParts(
          gains ? answer.gained : answer.lost, 2 * kBytesPerNumber,
          [&](v1::SceneReport& report, std::span<const scene::IdPair> pairs) {
            v1::SightAnswer& message = AnswerIn(*report.mutable_sight(), answer.question, gains);
            message.set_approximate(answer.approximate);
            v1::SightPairs& columns = *(gains ? message.mutable_gained() : message.mutable_lost());
            for (const auto& [observer, target] : pairs) {
              columns.add_observers(observer);
              columns.add_targets(target);
            }
          });
    }
  }

  void WriteCollisions(const scene::Answer& answer) {
    InParts(answer.collisions, kBytesPerCollision,
            [&](v1::SceneReport& report, std::span<const scene::Collision> collisions) {
              v1::CollisionAnswer& message =
                  AnswerIn(*report.mutable_collisions(), answer.question, true);
              for (const scene::Collision& own : collisions) Write(own, *message.add_events());
            });
  }

  void WriteArea(const scene::Answer& answer) {
    for (const bool enters : {false, true}) {
      InParts(enters ? answer.entered : answer.left, kBytesPerNumber,
              [&](v1::SceneReport& report, std::span<const uint64_t> ids) {
                v1::AreaAnswer& message =
                    AnswerIn(*report.mutable_areas(), answer.question, enters);
                (enters ? message.mutable_entered() : message.mutable_left())
                    ->Add(ids.begin(), ids.end());
              });
    }
  }

  const scene::Report& report_;
  const ReportKind kind_;
  const TakeMessage take_;
  v1::SceneResponse message_;
  size_t bytes_ = 0;
};

}  // namespace

void WritePoses(const scene::EntityPoses& poses, TakeMessage take) {
  constexpr size_t kPosesPerMessage = kBytesPerMessage / kBytesPerCollision;
  for (size_t first = 0; first < std::max<size_t>(poses.ids.size(), 1); first += kPosesPerMessage) {
    const size_t count = std::min(poses.ids.size() - first, kPosesPerMessage);
    v1::SceneResponse message;
    const auto ids = std::span(poses.ids).subspan(first, count);
    message.mutable_poses()->mutable_ids()->Assign(ids.begin(), ids.end());
    WritePoses(poses.positions.view().Slice(first, first + count),
               std::span(poses.attitudes).subspan(first, count),
               std::span(poses.way_ids).subspan(first, count),
               message.mutable_poses()->mutable_poses());
    message.set_more(first + count < poses.ids.size());
    take(message);
  }
}

void WriteReport(const scene::Report& report, ReportKind kind, TakeMessage take) {
  Writer(report, kind, take).WriteAll();
}

}  // namespace ridgeline
