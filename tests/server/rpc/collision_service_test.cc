// Collisions over the wire.
#include <gmock/gmock.h>
#include <grpcpp/grpcpp.h>

#include "ridgeline/v1/service.grpc.pb.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/serving/served.h"

namespace ridgeline {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using Request = v1::DetectCollisionsRequest;
using Response = v1::DetectCollisionsResponse;

Request RequestFor(const std::vector<Entity>& spheres) {
  Request request;
  request.mutable_frame()->set_heights(v1::HEIGHT_REFERENCE_ABSOLUTE);
  v1::Entities& entities = *request.mutable_entities();
  for (const auto& [shape, size, at, attitude, to, end_attitude, layers, mask] : spheres) {
    AddPoint(*entities.mutable_start()->mutable_positions(), at.x, at.y, at.z);
    entities.add_radii_m(size.radius_m);
  }
  return request;
}

Request Continued(Request request) {
  request.set_more(true);
  return request;
}

class CollisionService : public testing::Test {
 protected:
  // Without our client, and with gRPC's own limit on what it receives.
  std::pair<grpc::Status, std::vector<Response>> Stream(const std::vector<Request>& messages,
                                                        const std::string& address = "") {
    const auto stub = v1::TerrainService::NewStub(grpc::CreateChannel(
        address.empty() ? served_.address() : address, grpc::InsecureChannelCredentials()));
    grpc::ClientContext context;
    const auto call = stub->StreamCollisions(&context);
    for (const Request& message : messages) call->Write(message);
    call->WritesDone();
    std::vector<Response> replies;
    for (Response reply; call->Read(&reply);) replies.push_back(reply);
    return {call->Finish(), replies};
  }

  Served served_{
      Terrain::Flat(21, 21, 10, 0).MakeWorld({Building("barn", {Rectangle(40, 40, 60, 60)}, 10)}),
      CullerMode::kCpu,
      {.threads = 2}};
  const Request pair_ = RequestFor({Sphere({10, 10, 5}, 1), Sphere({11, 10, 5}, 1)});
};

TEST_F(CollisionService, EveryColumnGoesInAndComesOut) {
  Request request = RequestFor({Sphere({30, 50, 3}, NAN), Sphere({35, 52.5, 0}, 1),
                                Sphere({20, 20, 5}, 1), Sphere({35, 52.5, 0}, 1)});
  v1::Entities& entities = *request.mutable_entities();
  for (const uint64_t id : {UINT64_MAX, uint64_t{7}, uint64_t{7}, uint64_t{8}})
    entities.add_ids(id);
  for (const auto shape : {v1::ENTITY_SHAPE_BOX, v1::ENTITY_SHAPE_CYLINDER,
                           v1::ENTITY_SHAPE_UNSPECIFIED, v1::ENTITY_SHAPE_SPHERE}) {
    entities.add_shapes(shape);
    entities.add_lengths_m(4);
    entities.add_widths_m(2);
    entities.add_heights_m(5);
    entities.mutable_start()->add_headings_deg(90);
    entities.add_layers(1);
    entities.add_masks(entities.masks_size() < 3 ? 1 : 0);
  }
  *entities.mutable_end()->mutable_positions() = entities.start().positions();
  entities.mutable_end()->mutable_positions()->set_x(0, 46);
  request.mutable_options()->set_proximity_m(0.6);

  for (const int most : {1, 3, 100}) {
    const Response reply =
        Must(served_.Connect({.max_items_per_message = most}).DetectCollisions(request));
    EXPECT_EQ(reply.terrain_hash(), served_.engine->world().content_hash());
    EXPECT_FALSE(reply.more());
    EXPECT_THAT(reply.statuses(), ElementsAre(v1::ENTITY_STATUS_OK, v1::ENTITY_STATUS_OK,
                                              v1::ENTITY_STATUS_REPEATED_ID, v1::ENTITY_STATUS_OK));
    const v1::Contacts& contacts = reply.contacts();
    const auto near = [](double value) { return testing::DoubleNear(value, 1e-5); };
    EXPECT_THAT(contacts.pairs().a_ids(), ElementsAre(UINT64_MAX, 7));
    EXPECT_THAT(contacts.pairs().kinds(),
                ElementsAre(v1::CONTACT_KIND_FEATURE, v1::CONTACT_KIND_GROUND));
    EXPECT_THAT(contacts.pairs().feature_ids(), ElementsAre("barn", ""));
    EXPECT_THAT(contacts.pairs().classes(),
                ElementsAre(v1::FEATURE_CLASS_BUILDING, v1::FEATURE_CLASS_GROUND));
    EXPECT_THAT(contacts.times(), ElementsAre(near(0.5), 0));
    EXPECT_THAT(contacts.depths_m(), ElementsAre(0, near(2.5)));
    EXPECT_THAT(contacts.normals().x(), ElementsAre(near(-1), near(0)));
    EXPECT_NEAR(contacts.points().x(0), 40, 1e-6);
    const v1::Proximities& proximities = reply.proximities();
    EXPECT_THAT(proximities.pairs().b_ids(), ElementsAre(7, 0));
    EXPECT_THAT(proximities.separations_m(), ElementsAre(near(0.5), near(0.5)));
    EXPECT_NEAR(proximities.points_on_a().y(0), 51, 1e-5);
    EXPECT_NEAR(proximities.points_on_b().y(0), 51.5, 1e-5);
  }
  EXPECT_THAT(served_.Scrape(), HasSubstr("ridgeline_neighbour_pairs_total 3\n"));
}

TEST_F(CollisionService, AMillionEntitiesGoThroughTheStream) {
  const std::vector<Entity> spheres = ScatterSpheres(1'000'000, {-4, -4, 100}, 1);
  const CollisionAnswer expected = Must(served_.engine->Ask(EntitySet(spheres).Query()));
  const std::unique_ptr<CollisionStream> stream = served_.Connect().OpenCollisionStream();
  ASSERT_TRUE(stream->Send(RequestFor(spheres)).ok());
  ASSERT_TRUE(stream->Send(pair_).ok());
  const Response reply = Must(stream->Receive());
  EXPECT_EQ(reply.statuses_size(), 1'000'000);
  EXPECT_NEAR(expected.contacts.size(), 500'000, 10'000);
  EXPECT_TRUE(std::ranges::equal(reply.contacts().pairs().b_ids(), expected.contacts.span(), {}, {},
                                 [](const Contact& contact) { return contact.pair.b; }));
  EXPECT_THAT(Must(stream->Receive()).contacts().depths_m(), ElementsAre(1));
}

TEST_F(CollisionService, ASmallStepMayHaveAHugeReply) {
  const Request pile = RequestFor(std::vector(500, Sphere({10, 10, 5}, 1)));
  EXPECT_EQ(Must(served_.Connect().DetectCollisions(pile)).contacts().times_size(), 124'750);
  const auto [status, replies] = Stream({pile, pair_});
  EXPECT_TRUE(status.ok()) << status.error_message();
  int contacts = 0;
  std::vector<int> of_each_step;
  for (const Response& reply : replies) {
    EXPECT_EQ(reply.terrain_hash(), served_.engine->world().content_hash());
    contacts += reply.contacts().times_size();
    if (!reply.more()) of_each_step.push_back(std::exchange(contacts, 0));
  }
  EXPECT_THAT(of_each_step, ElementsAre(124'750, 1));

  // Unread, it would be held, and so it counts against what streams may hold.
  const Served tight(served_.engine->shared_world(), CullerMode::kCpu,
                     {.threads = 1, .limits = {.held_bytes = 1 << 20}});
  EXPECT_EQ(Stream({pile}, tight.address()).first.error_code(),
            grpc::StatusCode::RESOURCE_EXHAUSTED);
  EXPECT_TRUE(Stream({pair_}, tight.address()).first.ok());
}

TEST_F(CollisionService, AStepInPartsIsCheckedAsAWhole) {
  Request bare = pair_;
  bare.clear_frame();
  const auto [joined, replies] = Stream({Continued(pair_), Continued({}), bare});
  ASSERT_TRUE(joined.ok()) << joined.error_message();
  EXPECT_EQ(replies.at(0).contacts().times_size(), 6);

  Request with_ids = pair_;
  for (const int id : {1, 2}) with_ids.mutable_entities()->add_ids(id);
  Request with_options = pair_;
  with_options.mutable_options()->set_proximity_m(1);
  Request short_of_radii = pair_;
  short_of_radii.mutable_entities()->mutable_radii_m()->RemoveLast();
  Request with_a_spare_radius = pair_;
  with_a_spare_radius.mutable_entities()->add_radii_m(1);
  const std::vector<std::pair<std::vector<Request>, const char*>> faults{
      {{pair_, Continued(pair_)}, "ended after a message that had `more`"},
      {{pair_, Continued(pair_), with_ids}, "ids is in some messages"},
      {{pair_, Continued(pair_), with_options}, "options change"},
      {{pair_, Continued(short_of_radii), with_a_spare_radius}, "radii_m has 1 values"}};
  for (const auto& [messages, fault] : faults) {
    const auto [status, answered] = Stream(messages);
    EXPECT_EQ(status.error_code(), grpc::StatusCode::INVALID_ARGUMENT);
    EXPECT_THAT(status.error_message(), HasSubstr(fault));
    EXPECT_EQ(answered.size(), 1);
  }
}

TEST_F(CollisionService, ABadRequestIsToldWhy) {
  const std::vector<std::tuple<std::function<void(Request&)>, StatusCode, const char*>> faults{
      {[](Request& r) { r.mutable_entities()->add_masks(1); }, StatusCode::kInvalidArgument,
       "masks has 1 values"},
      {[](Request& r) { r.mutable_entities()->clear_radii_m(); }, StatusCode::kInvalidArgument,
       "need radii_m"},
      {[](Request& r) { r.mutable_entities()->mutable_end()->mutable_positions()->add_z(1); },
       StatusCode::kInvalidArgument, "end.positions has columns of unequal length"},
      {[](Request& r) { r.mutable_options()->set_proximity_m(-1); }, StatusCode::kInvalidArgument,
       "proximity_m is -1"},
      {[](Request& r) { r.mutable_options()->set_support_tolerance_m(NAN); },
       StatusCode::kInvalidArgument, "support_tolerance_m is nan"},
      {[](Request& r) { r.set_more(true); }, StatusCode::kInvalidArgument, "only StreamCollisions"},
      {[](Request& r) {
         r.mutable_options()->set_proximity_m(9);
         r.mutable_options()->set_max_contacts(2);
       },
       StatusCode::kResourceExhausted, "more than 2 contacts and proximities (max_contacts)"}};
  for (const auto& [spoil, code, text] : faults) {
    Request request = pair_;
    spoil(request);
    EXPECT_THAT(served_.Connect().DetectCollisions(request).status(), IsError(code, text));
  }
  const v1::Limits limits = Must(served_.Connect().GetInfo()).limits();
  Request too_many = pair_;
  v1::Points& positions = *too_many.mutable_entities()->mutable_start()->mutable_positions();
  for (auto* column : {positions.mutable_x(), positions.mutable_y(), positions.mutable_z(),
                       too_many.mutable_entities()->mutable_radii_m()}) {
    column->Resize(static_cast<int>(limits.max_entities()) + 1, 0);
  }
  EXPECT_THAT(served_.Connect().DetectCollisions(too_many).status(),
              IsError(StatusCode::kResourceExhausted, "max_entities"));
}

TEST_F(CollisionService, ACrushThatMasksKeepApartIsRefusedInTheEnd) {
  Request crush = RequestFor(std::vector(24'000, Sphere({10, 10, 5}, 1)));
  crush.mutable_entities()->mutable_layers()->Resize(24'000, 1);
  crush.mutable_entities()->mutable_masks()->Resize(24'000, 2);
  EXPECT_THAT(served_.Connect().DetectCollisions(crush).status(),
              IsError(StatusCode::kResourceExhausted, "max_neighbour_pairs"));
}

}  // namespace
}  // namespace ridgeline
