// Walks over a mesh's floors, stairs and ramps.
#include "terrain/import/import_terrain.h"
#include "tests/support/files.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/samples/hill_roads.h"
#include "tests/support/samples/routes.h"

namespace ridgeline {
namespace {

// A platform 3 m up, from x = 100 to 110, with a wall on it that has a gap at its north end.
DraftMesh Platform() {
  DraftMesh mesh;
  AddBox({100, 100, 2.8}, {110, 106, 3}, mesh);
  AddBox({105, 100, 3}, {105.2, 105, 6}, mesh);
  return mesh;
}

// They come up to its west edge.
DraftMesh WithStairs(DraftMesh mesh, int steps) {
  for (int i = 1; i <= steps; ++i)
    AddBox({96 + 4.0 * (i - 1) / steps, 100, 0}, {96 + 4.0 * i / steps, 101.2, 3.0 * i / steps},
           mesh);
  return mesh;
}

DraftMesh WithRamp(DraftMesh mesh) {
  const auto first = static_cast<uint32_t>(mesh.vertices.size());
  mesh.vertices.insert(mesh.vertices.end(),
                       {{88, 100, 0}, {100, 100, 3}, {100, 102, 3}, {88, 102, 0}});
  mesh.faces.insert(mesh.faces.end(),
                    {{{first, first + 1, first + 2}}, {{first, first + 2, first + 3}}});
  return mesh;
}

PlannedRoute WalkOn(const DraftMesh& mesh, const std::vector<Vector3>& ends,
                    const Mover& mover = Mover::Foot()) {
  Router router(Terrain::Flat(21, 21, 10, 0).MakeWorld({Mesh("hall", mesh)}), CullerMode::kCpu);
  router.options.mover = mover;
  return router.Plan(ends);
}

TEST(Indoors, AWalkerTakesStairsOrARampUpAndDown) {
  const Vector3 under{108, 101, 0};
  const Vector3 over{108, 101, 3};
  for (const DraftMesh& mesh : {WithStairs(Platform(), 16), WithRamp(Platform())}) {
    const PlannedRoute up = WalkOn(mesh, {under, over});
    ASSERT_EQ(up.cost.status, RouteStatus::kOk);
    EXPECT_NEAR(up.cost.effort.ascent_m, 3, 0.5);
    EXPECT_EQ(up.points.view()[up.points.size() - 1], over);
    EXPECT_EQ(up.way_ids.back(), "hall@3.0");
    EXPECT_GT(std::ranges::max(up.points.y), 105.2);
    EXPECT_NEAR(WalkOn(mesh, {over, under}).cost.effort.descent_m, 3, 0.5);
  }
}

TEST(Indoors, OnOneFloorItStaysThere) {
  const PlannedRoute route = WalkOn(Platform(), {{102, 101, 3}, {108, 101, 3}});
  EXPECT_THAT(route.way_ids, testing::Each("hall@3.0"));
  EXPECT_NEAR(route.cost.effort.length_m, 2 * std::hypot(3, 4.3), 0.6);
}

TEST(Indoors, WithNoWayUpOrNoLegsThereIsNoRoute) {
  const std::vector<Vector3> ends{{80, 101, 0}, {108, 101, 3}};
  for (const PlannedRoute& route :
       {WalkOn(Platform(), ends), WalkOn(WithStairs(Platform(), 6), ends),
        WalkOn(WithStairs(Platform(), 16), ends, Mover::Wheeled())}) {
    EXPECT_EQ(route.cost.status, RouteStatus::kNoRoute);
    EXPECT_EQ(route.cost.cause, Cause::kUpperFloor);
  }
}

TEST(Indoors, ALegThatNamesAFloorMustKeepToIt) {
  Router router(Terrain::Flat(21, 21, 10, 0).MakeWorld({Mesh("hall", Platform())}),
                CullerMode::kCpu);
  EXPECT_NEAR(router.Cost({{101, 101}, {104, 105}}, {"hall@3"}).effort.time_s, 5 * 0.72, 1e-6);
  EXPECT_EQ(router.Cost({{101, 101}, {108, 101}}, {"hall@3"}).cause, Cause::kObstacle);
  EXPECT_EQ(router.Cost({{101, 101}, {101, 120}}, {"hall@3"}).cause, Cause::kOffWay);
  EXPECT_EQ(router.Cost({{101, 101}, {104, 105}}, {"hall@9"}).cause, Cause::kOffWay);
  EXPECT_EQ(router.Cost({{90, 101}, {101, 101}, {104, 105}}, {"", "hall@3"}).cause, Cause::kOffWay);
  const Places places{{{101, 101}, "hall@3"}, {{101, 101}, "hall@50"}};
  EXPECT_THAT(Must(router.engine()->Ask(ElevationQuery{.points = places.view()})).statuses,
              testing::ElementsAre(PointStatus::kOk, PointStatus::kOffWay));
}

TEST(RealRoutes, AWalkGoesUpTheDuplexsStairsToABedroom) {
  const std::string model = DataFile("formats/duplex.glb");
  SKIP_WITHOUT(model);
  const Scratch scratch;
  const std::string flat =
      WriteRaster(scratch.Path("flat.tif"),
                  {9, 9, {-45, 10, 0, 45, 0, -10}, "", [](double, double) { return 0; }});
  // That material is the doors' leaves.
  Router router(
      Must(ImportTerrain(
               {.files = {flat}, .features = {{.path = model, .skipped_parts = {"material-008"}}}}))
          .world,
      CullerMode::kCpu);
  const PlannedRoute walk = router.Plan({{-5, -20, 0}, {2, -14, 3.1}});
  ASSERT_EQ(walk.cost.status, RouteStatus::kOk);
  EXPECT_NEAR(walk.cost.effort.ascent_m, 3.1, 0.5);
  EXPECT_LT(walk.cost.effort.length_m, 40);
}

}  // namespace
}  // namespace ridgeline
