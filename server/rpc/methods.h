// The API's methods. Each has a file in this folder that turns its request into the engine's query,
// and the engine's answer into its response. The engine does the validating.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/engine.h"
#include "ridgeline/v1/service.pb.h"
#include "terrain/world.h"

namespace ridgeline {

// Those with one request and one response, which are named after them.
#define RIDGELINE_UNARY_METHODS(METHOD) \
  METHOD(GetInfo)                       \
  METHOD(GetElevation)                  \
  METHOD(ConvertPoints)                 \
  METHOD(ListFeatures)                  \
  METHOD(CheckSight)                    \
  METHOD(CheckSightMatrix)              \
  METHOD(CastRays)                      \
  METHOD(GetProfile)                    \
  METHOD(CostRoutes)                    \
  METHOD(PlanRoutes)                    \
  METHOD(DetectCollisions)

// An engine that the server has loaded.
struct ServedTerrain {
  explicit ServedTerrain(std::shared_ptr<Engine> loaded);

  const std::shared_ptr<Engine> engine;
  const v1::TerrainInfo info;
};

// The engine's own world, or a scene's as it is now.
struct SceneView {
  std::shared_ptr<const World> world;
  uint64_t edit_number = 0;
  uint64_t run = 0;  // a scene's number in the recording

  template <typename Response>
  void Sign(Response& response) const {
    response.set_terrain_hash(world->content_hash());
    response.set_edit_number(edit_number);
  }
};

// One request's deadline, the world that it is about, and what answers for that world.
struct Call : CallControl, SceneView {
  Engine& engine() const { return *terrain->engine; }

  std::shared_ptr<const ServedTerrain> terrain;
};

// Told the outcome, and how many queries were answered.
using Respond = std::function<void(const absl::Status&, size_t queries)>;

// No handler blocks, or knows what carried its request. Each calls `respond` exactly once, on any
// thread, and needs its request and response to last until then.
#define RIDGELINE_DECLARE_HANDLER(Name)                                                         \
  void Handle(const v1::Name##Request& request, v1::Name##Response& response, const Call& call, \
              const Respond& respond);
RIDGELINE_UNARY_METHODS(RIDGELINE_DECLARE_HANDLER)
#undef RIDGELINE_DECLARE_HANDLER

// In as many messages as it takes.
void Handle(const v1::DetectCollisionsRequest& request,
            std::vector<v1::DetectCollisionsResponse>& responses, const Call& call,
            const Respond& respond);
// Adds the next message of a streamed request to those before it.
absl::Status Join(v1::DetectCollisionsRequest& whole, const v1::DetectCollisionsRequest& part,
                  const Limits& limits);

// Those with one request and a stream of responses, which are named after them.
#define RIDGELINE_METHODS_IN_PARTS(METHOD) \
  METHOD(StreamViewshed)                   \
  METHOD(StreamCoverage)                   \
  METHOD(StreamReach)                      \
  METHOD(StreamTravelTimes)

// The responses to such a request, each of which is handled when there is room for it.
template <typename Response>
struct Parts {
  size_t count = 0;
  size_t queries = 0;  // in all
  std::function<void(size_t part, Response&, const Call&, const Respond&)> handle;
};

#define RIDGELINE_DECLARE_PLAN(Name)                                                           \
  void Plan(const v1::Name##Request& request, const Call& call, const OnProgress& on_progress, \
            const Done<Parts<v1::Name##Response>>& done);
RIDGELINE_METHODS_IN_PARTS(RIDGELINE_DECLARE_PLAN)
#undef RIDGELINE_DECLARE_PLAN

}  // namespace ridgeline
