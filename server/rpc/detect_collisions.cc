// DetectCollisions, and each step of StreamCollisions.
#include "engine/collision/validate.h"
#include "server/rpc/answer.h"
#include "server/rpc/reply_fields.h"
#include "server/rpc/request_fields.h"

namespace ridgeline {
namespace {

PoseColumns ToColumns(const v1::Poses& poses) {
  return {View(poses.positions()), View(poses.headings_deg()), View(poses.pitches_deg()),
          View(poses.rolls_deg())};
}

EntityColumns ToColumns(const v1::Entities& entities) {
  return {.ids = View(entities.ids()),
          .shapes = View(entities.shapes()),
          .radii_m = View(entities.radii_m()),
          .lengths_m = View(entities.lengths_m()),
          .widths_m = View(entities.widths_m()),
          .heights_m = View(entities.heights_m()),
          .start = ToColumns(entities.start()),
          .end = ToColumns(entities.end()),
          .layers = View(entities.layers()),
          .masks = View(entities.masks())};
}

absl::StatusOr<CollisionQuery> ToQuery(const v1::DetectCollisionsRequest& request) {
  if (request.more())
    return absl::InvalidArgumentError("more is set, which only StreamCollisions allows");
  CollisionQuery query{.entities = ToColumns(request.entities())};
  ASSIGN_OR_RETURN(query.frame, ToFrame(request.frame()));
  ASSIGN_OR_RETURN(query.options, ToOptions(request.options()));
  return query;
}

// With ids of a usual length, a message then stays under the 4 MiB that gRPC receives by default.
constexpr size_t kPairsPerMessage = 16'384;
constexpr size_t kStatusesPerMessage = size_t{1} << 20;

static_assert(static_cast<int>(EntityStatus::kOffWay) + 1 == v1::EntityStatus_MAX &&
              static_cast<int>(BodyShape::kBox) + 1 == v1::EntityShape_MAX);

void Add(const Vector3& point, v1::Points& points) {
  points.add_x(point.x);
  points.add_y(point.y);
  points.add_z(point.z);
}

class ContactWriter {
 public:
  ContactWriter(const World& world, const CollisionAnswer& answer)
      : world_(world),
        entities_{.ids = answer.ids},
        statuses_(answer.statuses),
        contacts_(answer.contacts.span()),
        proximities_(answer.proximities.span()) {}

  // Writes what comes next, and says whether more is left.
  bool WriteUpTo(size_t statuses, size_t pairs, v1::DetectCollisionsResponse& response) {
    for (const EntityStatus status : Take(statuses_, statuses)) {
      response.add_statuses(static_cast<v1::EntityStatus>(static_cast<int>(status) + 1));
    }
    const std::span<const Contact> contacts = Take(contacts_, pairs);
    for (const Contact& contact : contacts) {
      v1::Contacts& columns = *response.mutable_contacts();
      AddPair(contact.pair, *columns.mutable_pairs());
      columns.add_times(contact.time);
      columns.add_depths_m(contact.depth_m);
      Add(contact.normal, *columns.mutable_normals());
      Add(contact.on_b, *columns.mutable_points());
    }
    for (const Proximity& proximity : Take(proximities_, pairs - contacts.size())) {
      v1::Proximities& columns = *response.mutable_proximities();
      AddPair(proximity.pair, *columns.mutable_pairs());
      columns.add_times(proximity.time);
      columns.add_separations_m(proximity.separation_m);
      Add(proximity.normal, *columns.mutable_normals());
      Add(proximity.on_a, *columns.mutable_points_on_a());
      Add(proximity.on_b, *columns.mutable_points_on_b());
    }
    return statuses_.size() + contacts_.size() + proximities_.size() > 0;
  }

 private:
  template <typename T>
  static std::span<const T> Take(std::span<const T>& rest, size_t most) {
    const std::span<const T> taken = rest.first(std::min(most, rest.size()));
    rest = rest.subspan(taken.size());
    return taken;
  }

  void AddPair(const PairKey& pair, v1::Pairs& columns) const {
    const bool is_entity = pair.kind == ContactKind::kEntity;
    columns.add_a_ids(entities_.IdOf(pair.a));
    columns.add_kinds(ToWire(pair.kind));
    columns.add_b_ids(is_entity ? entities_.IdOf(pair.b) : 0);
    AddId(world_, is_entity ? kNothing : pair.b, columns.mutable_classes(),
          columns.mutable_feature_ids());
  }

  const World& world_;
  const EntityColumns entities_;
  std::span<const EntityStatus> statuses_;
  std::span<const Contact> contacts_;
  std::span<const Proximity> proximities_;
};

size_t Write(const World& world, const CollisionAnswer& answer,
             v1::DetectCollisionsResponse& response) {
  ContactWriter(world, answer).WriteUpTo(SIZE_MAX, SIZE_MAX, response);
  return answer.statuses.size();
}

size_t Write(const World& world, const CollisionAnswer& answer,
             std::vector<v1::DetectCollisionsResponse>& responses) {
  ContactWriter writer(world, answer);
  do {
    v1::DetectCollisionsResponse& response = responses.emplace_back();

    response.set_more(writer.WriteUpTo(kStatusesPerMessage, kPairsPerMessage, response));
  } while (responses.back().more());
  return answer.statuses.size();
}

}  // namespace

void Handle(const v1::DetectCollisionsRequest& request, v1::DetectCollisionsResponse& response,
            const Call& call, const Respond& respond) {
  Answer(ToQuery(request), Write, response, call, respond);
}

void Handle(const v1::DetectCollisionsRequest& request,
            std::vector<v1::DetectCollisionsResponse>& responses, const Call& call,
            const Respond& respond) {
  Answer(ToQuery(request), Write, responses, call, respond);
}

absl::Status Join(v1::DetectCollisionsRequest& whole, const v1::DetectCollisionsRequest& part,
                  const Limits& limits) {
  const auto differs = [](const auto& later, const auto& first) {
    return later.ByteSizeLong() > 0 && later.SerializeAsString() != first.SerializeAsString();
  };
  if (differs(part.frame(), whole.frame()) || differs(part.options(), whole.options())) {
    return absl::InvalidArgumentError("the frame or the options change within one step");
  }
  RETURN_IF_ERROR(CheckCanJoin(ToColumns(whole.entities()), ToColumns(part.entities()), limits));
  whole.mutable_entities()->MergeFrom(part.entities());
  whole.set_more(part.more());
  return absl::OkStatus();
}

}  // namespace ridgeline
