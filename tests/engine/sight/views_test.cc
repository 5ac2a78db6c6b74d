// Fields of view, in matrices.
#include <random>

#include "tests/support/worlds.h"

namespace ridgeline {
namespace {

bool Covers(const FieldOfView& view, const Vector3& step, const Attitude& mount = {}) {
  return Lookout(view, mount).Covers(step, 0);
}

TEST(Views, LimitsCountFromTheAimAndTheMount) {
  const FieldOfView ahead{-10, 10, -5, 20, 50, 500};
  EXPECT_TRUE(Covers(ahead, {10, 100, 30}));
  for (const Vector3 step :
       {Vector3{20, 100, 0}, {0, 100, 40}, {0, 100, -10}, {0, 49, 0}, {0, 501, 0}, {0, -100, 0}})
    EXPECT_FALSE(Covers(ahead, step));
  EXPECT_TRUE(Covers({350, 10}, {-10, 100, 0}));
  EXPECT_FALSE(Covers({10, 350}, {-10, 100, 0}));
  EXPECT_TRUE(Covers({0, 90}, {100, 0, 0})) << "a limit is inside";
  EXPECT_TRUE(Covers(ahead, {100, 0, 100}, {90, 40}));
  // Rolled onto its right side, what it has to its right is under it.
  EXPECT_TRUE(Covers({.min_azimuth_deg = -1,
                      .max_azimuth_deg = 1,
                      .min_elevation_deg = -1,
                      .max_elevation_deg = 1,
                      .aim = {90}},
                     {0, 0, -100}, {30, 0, 90}));
  EXPECT_FALSE(Lookout({.min_elevation_deg = 0}, {}).Covers({0, 10'000, 1}, 6.7))
      << "the earth falls away";
}

TEST(Views, AMatrixKeepsThePairsInEachObserversView) {
  TestEngine engine(Hills(), CullerMode::kCpu);
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit;
  Points points;
  MatrixQuery query{.frame = Frame::Working(), .curvature = Curvature::FlatEarth()};
  for (int i = 0; i < 250; ++i) {
    Vector3 place{5'900 * unit(random), 5'900 * unit(random)};
    place = place + engine->world().ground().box().low;
    place.z = engine->world().ground().HeightAt(place) + 200 * unit(random);
    points.Add(place);
  }
  query.observers = query.targets = points.view();
  const MatrixAnswer all = Must(engine->Ask(query));
  for (size_t i = 0; i < points.size(); ++i)
    query.views.push_back({-40, 70, -3, 90, 800, 4'000, {360 * unit(random)}});
  const MatrixAnswer limited = Must(engine->Ask(query));
  size_t seen = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    for (size_t j = 0; j < points.size(); ++j) {
      const Vector3 step = points.view()[j] - points.view()[i];
      const double right_deg = std::remainder(
          std::atan2(step.x, step.y) * 180 / M_PI - query.views[i].aim.heading_deg, 360);
      const bool expected = all.Has(all.visible, i, j) && right_deg > -40 && right_deg < 70 &&
                            Length(step) > 800 && Length(step) < 4'000 &&
                            step.z / Length(step) > std::sin(-3 * M_PI / 180);
      ASSERT_EQ(limited.Has(limited.visible, i, j), expected) << i << " " << j;
      seen += expected ? 1 : 0;
    }
  }
  EXPECT_GT(seen, 1'000);

  query.views.pop_back();
  EXPECT_THAT(engine->Ask(query).status(), IsError(absl::StatusCode::kInvalidArgument, "views"));
  query.views = {{.min_elevation_deg = 10, .max_elevation_deg = 5}};
  EXPECT_THAT(engine->Ask(query).status(),
              IsError(absl::StatusCode::kInvalidArgument, "max_elevation_deg"));
}

}  // namespace
}  // namespace ridgeline
