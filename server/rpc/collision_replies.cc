#include <algorithm>

#include "server/rpc/replies.h"
#include "server/rpc/reply_fields.h"

namespace ridgeline {
namespace {

// With ids of a usual length, a message then stays under the 4 MiB that gRPC receives by default.
constexpr size_t kPairsPerMessage = 16'384;
constexpr size_t kStatusesPerMessage = size_t{1} << 20;

static_assert(static_cast<int>(EntityStatus::kNoData) + 1 == v1::EntityStatus_MAX &&
              static_cast<int>(BodyShape::kBox) + 1 == v1::EntityShape_MAX);

void Add(const Vector3& point, v1::Points& points) {
  points.add_x(point.x);
  points.add_y(point.y);
  points.add_z(point.z);
}

class Writer {
 public:
  Writer(const World& world, const CollisionAnswer& answer)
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

}  // namespace

size_t Write(const World& world, const CollisionAnswer& answer,
             v1::DetectCollisionsResponse& response) {
  Writer(world, answer).WriteUpTo(SIZE_MAX, SIZE_MAX, response);
  return answer.statuses.size();
}

size_t Write(const World& world, const CollisionAnswer& answer,
             std::vector<v1::DetectCollisionsResponse>& responses) {
  Writer writer(world, answer);
  do {
    v1::DetectCollisionsResponse& response = responses.emplace_back();

    response.set_more(writer.WriteUpTo(kStatusesPerMessage, kPairsPerMessage, response));
  } while (responses.back().more());
  return answer.statuses.size();
}

}  // namespace ridgeline
