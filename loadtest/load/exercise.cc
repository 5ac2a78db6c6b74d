#include "loadtest/load/exercise.h"

#include <deque>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "clients/cli/failure.h"

namespace ridgeline::load {
namespace {

// Three of each kind in a tick make 108,000 in twenty minutes: one every six seconds for a week.
constexpr int kOfEachKindInATick = 3;
// The oldest then make way, so that the last minute has the same work as the second.
constexpr uint64_t kOfEachKindInForce = 2'000;
constexpr size_t kSpots = 9'973;

constexpr size_t kVisitors = 4;
constexpr uint64_t kEntitiesOfAVisitor = 20;
constexpr std::chrono::seconds kBetweenVisitors{2};

void AddPlace(const v1::Vector3& place, v1::Points& points) {
  points.add_x(place.x());
  points.add_y(place.y());
}

}  // namespace

Exercise::Exercise(Client client, std::string scene, const v1::SceneRequest& opening)
    : client_(std::move(client)), scene_(std::move(scene)) {
  std::mt19937_64 random(opening.motions_size());
  v1::GetElevationRequest request;
  request.mutable_frame()->set_working(true);
  std::vector<v1::Vector3> spots(kSpots);
  for (v1::Vector3& spot : spots) {
    const auto anyone = [&] {
      return opening.motions(static_cast<int>(random() % opening.motions_size())).position();
    };
    spot.set_x(anyone().x());
    spot.set_y(anyone().y());
    spot.set_x(spot.x() + 0.05 * (anyone().x() - spot.x()));
    spot.set_y(spot.y() + 0.05 * (anyone().y() - spot.y()));
    spot.set_z(2);
    AddPlace(spot, *request.mutable_points());
  }
  const v1::GetElevationResponse ground = cli::Require(client_.GetElevation(request));
  for (int i = 0; i < ground.statuses_size(); ++i) {
    if (ground.statuses(i) == v1::POINT_STATUS_OK) spots_.push_back(spots[i]);
  }
  if (spots_.empty()) throw cli::Failure("the exercise's ground is all void");
  const v1::TerrainInfo terrain = cli::Require(client_.GetInfo()).terrain();
  crater_radius_m_ = 1.2 * std::max(terrain.spacing_x_m(), terrain.spacing_y_m());
  visitors_ = std::jthread(std::bind_front(&Exercise::Visit, this));
}

// Each takes the place of the one that had its id.
void Exercise::AddEdits(v1::SceneRequest& request) {
  for (int i = 0; i < kOfEachKindInATick; ++i, ++edits_) {
    v1::GroundPatch& crater = *request.mutable_edit()->add_put_patches();
    crater.set_id(absl::StrCat("crater/", edits_ % kOfEachKindInForce));
    AddPlace(spots_[2 * edits_ % spots_.size()], *crater.mutable_path());
    crater.set_radius_m(crater_radius_m_);
    crater.set_rise_m(-2);

    v1::NewFeature& wreck = *request.mutable_edit()->add_put_features();
    wreck.set_id(absl::StrCat("wreck/", edits_ % kOfEachKindInForce));
    wreck.set_feature_class(v1::FEATURE_CLASS_OBSTACLE);
    wreck.set_shape(v1::FEATURE_SHAPE_CIRCLE);
    AddPlace(spots_[(2 * edits_ + 1) % spots_.size()], *wreck.add_paths()->mutable_points());
    wreck.set_width_m(6);
    wreck.set_height_m(2.5);
  }
}

absl::StatusOr<std::unique_ptr<LiveScene>> Exercise::Arrive(uint64_t number) const {
  v1::SceneJoin join;
  join.mutable_frame()->set_working(true);
  join.set_member(absl::StrCat("visitor-", number));
  ASSIGN_OR_RETURN(std::unique_ptr<LiveScene> member, client_.JoinScene(scene_, join));
  v1::SceneRequest request;
  for (uint64_t i = number * kEntitiesOfAVisitor; i < (number + 1) * kEntitiesOfAVisitor; ++i) {
    v1::SceneEntity& entity = *request.add_entities();
    entity.set_id((uint64_t{1} << 32) + i);
    entity.set_group(i % 2 == 0 ? "blue" : "red");
    entity.set_radius_m(1);
    v1::EntityMotion& motion = *request.add_motions();
    motion.set_id(entity.id());
    *motion.mutable_position() = spots_[i % spots_.size()];
    motion.mutable_velocity_m_per_s()->set_x(static_cast<double>(i % 3));
  }
  v1::SceneQuestion& question = *request.add_questions();
  question.set_name(join.member());
  question.mutable_collisions();
  RETURN_IF_ERROR(member->Send(std::move(request)).status());
  return member;
}

void Exercise::Visit(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  std::deque<std::unique_ptr<LiveScene>> present;
  Clock::time_point next = Clock::now();
  for (uint64_t number = 0; !stop.stop_requested();) {
    // After the server's restart, each must be back before a newcomer gets any answer.
    for (const std::unique_ptr<LiveScene>& member : present)
      Note(member->Poll(std::chrono::milliseconds(50)).status());
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (Clock::now() < next) continue;
    next += kBetweenVisitors;
    if (present.size() == kVisitors) present.pop_front();
    absl::StatusOr<std::unique_ptr<LiveScene>> arrived = Arrive(number++);
    Note(arrived.status());
    if (arrived.ok()) present.push_back(*std::move(arrived));
  }
}

void Exercise::Note(const absl::Status& status) {
  const MutexLock lock(mutex_);
  failure_.Update(status);
}

absl::Status Exercise::TakeFailure() {
  const MutexLock lock(mutex_);
  return std::exchange(failure_, {});
}

}  // namespace ridgeline::load
