// The parts that let a scene skip work, each against brute force.
#include <numbers>

#include "cpu_exact/placement.h"
#include "cpu_exact/sight/sight_tester.h"
#include "cull/sight/cull_input.h"
#include "cull/simd_culler.h"
#include "cull/temporal/sight_forecast.h"
#include "cull/temporal/swept_sight.h"
#include "engine/scene/change_index.h"
#include "engine/scene/sight/expiry_queue.h"
#include "engine/scene/sight/straight_run.h"
#include "engine/scene/temporal_bound.h"
#include "geometry/disc_grid.h"
#include "geometry/sector_index.h"
#include "terrain/ground/ground.h"
#include "tests/support/dice.h"
#include "tests/support/oracles/edits.h"
#include "tests/support/oracles/sheet_oracle.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

bool AreCulledClear(const World& world, const SweptSight& swept, Curvature curvature) {
  const Points from = PointsOf({swept.apex, swept.apex});
  const Points to = PointsOf({swept.first, swept.last});
  CullBatch batch;
  AppendLines(world, {from.view(), to.view(), false, curvature}, batch.lines);
  return SimdCuller(world, CullMargin::For(world)).Cull(batch).ok() &&
         batch.lines.verdicts == std::vector(2, Verdict::kClear);
}

class Skipping : public testing::Test {
 protected:
  Vector3 Heading() {
    const double angle = dice_.Between(0, 2 * std::numbers::pi);
    return {std::cos(angle), std::sin(angle)};
  }

  MovingPoint Somewhere(const World& world, double max_height_m) {
    const Ground& ground = world.ground();
    const SheetMap& map = ground.sheets().back().map();
    Vector3 at = map.ToWorking({dice_.Between(1, map.columns()), dice_.Between(1, map.rows())});
    at.z = ground.HeightAt(at) + dice_.Between(0, max_height_m);
    const bool is_still = dice_.Below(3) == 0;
    return {at,
            is_still
                ? SpeedBound()
                : SpeedBound{dice_.Between(0, 30), dice_.Below(2) == 0 ? 0 : dice_.Between(0, 8)},
            ground.Find(at)};
  }

  // Moves both ends as far as they may go, and counts the lines that then have another status.
  int Surprises(const World& world, const std::array<MovingPoint, 2>& ends, double seconds,
                Curvature curvature, std::optional<double> spacing_m, SightStatus promised) {
    int surprises = 0;
    for (int attempt = 0; attempt < 12; ++attempt) {
      const Vector3 shared = Heading();
      std::array<Vector3, 2> moved;
      std::array<PlacedPoint, 2> placed;
      for (size_t i = 0; i < 2; ++i) {
        const auto [plan, climb] = ends[i].speed_bound;
        moved[i] = ends[i].at + seconds * plan * (attempt % 2 == 0 ? shared : Heading()) +
                   Vector3{0, 0, seconds * (promised == SightStatus::kBlocked ? climb : -climb)};
        placed[i] = Place(world, moved[i], /*above_ground=*/false);
      }
      if (StatusFromEnds(placed[0].status, placed[1].status).has_value()) continue;
      const SightLine line = LineBetween(placed[0].point, placed[1].point, curvature);
      const SightTest test{kAllClasses,
                           SampleSteps(moved[0], moved[1], {.sample_spacing_m = spacing_m}), false};
      surprises += TestSight(world, line, test).status == promised ? 0 : 1;
    }
    return surprises;
  }

  // Returns how many lines were proved blocked, and how many clear.
  std::pair<int, int> CheckForecasts(const World& world) {
    std::pair<int, int> proved;
    for (int i = 0; i < 3'000 && !HasFailure(); ++i) {
      const Curvature curvature(dice_.Between(-10, 1));
      const auto spacing_m = i % 5 == 0 ? std::optional(dice_.Between(10, 300)) : std::nullopt;
      const SightForecast forecast(world, curvature, {.sample_spacing_m = spacing_m});
      const double height_m = i % 3 == 0 ? 600 : 4;
      const std::array ends{Somewhere(world, height_m), Somewhere(world, height_m)};
      if (std::isnan(ends[0].at.z + ends[1].at.z)) continue;
      float aimed = 0;
      forecast.Aim(ends[0], {&ends[1], 1}, {&aimed, 1});
      const double t = aimed < 0 || i % 2 == 0 ? dice_.Between(0, 1) : aimed;
      if (const double seconds = forecast.BlockedFor(ends[0], ends[1], t); seconds > 0) {
        ++proved.first;
        EXPECT_EQ(Surprises(world, ends, seconds, curvature, spacing_m, SightStatus::kBlocked), 0)
            << i;
      }
      if (const double seconds = forecast.ClearFor(ends[0], ends[1]); seconds > 0) {
        ++proved.second;
        EXPECT_EQ(Surprises(world, ends, seconds, curvature, spacing_m, SightStatus::kVisible), 0)
            << i;
      }
    }
    return proved;
  }

  // Of swept lines whose first and last lines are visible, returns how many were proved clear, and
  // how many had a hidden line inside.
  std::pair<int, int> CheckSweptLines(const World& world, int swept_pairs) {
    const Ground& ground = world.ground();
    std::pair<int, int> counts;
    for (int i = 0; i < swept_pairs && !HasFailure(); ++i) {
      const Curvature curvature(dice_.Between(-10, 1));
      SweptSight swept{Somewhere(world, 40).at, Somewhere(world, 1).at};
      if (std::isnan(swept.apex.z + swept.first.z)) continue;
      const Vector3 from = swept.first;
      scene::StraightRun run;
      run.Follow(from, {0, {from}, 10 * Heading()}, {0, 1}, ground);
      if (run.end_s() < 1) continue;
      // Rounding may put its end just over the triangle's edge.
      swept.last = Between(from, run.end(), dice_.Between(1 - 1e-11, 1 + 1e-11));
      const auto is_visible = [&](double t, double lowered_m = 0) {
        const Vector3 apex{swept.apex.x, swept.apex.y, swept.apex.z - lowered_m};
        Vector3 end = Between(from, run.end(), t);
        end.z = std::lerp(swept.first.z, swept.last.z, t) - lowered_m;
        const SightLine line = LineBetween(apex, end, curvature);
        return TestSight(world, line, {kAllClasses, 0, false}).status == SightStatus::kVisible;
      };
      // The path is raised until its ends are only just in sight, where a swept line is likeliest
      // to fail.
      const auto raise = [&](Vector3& end, double t) {
        const double ground_m = ground.HeightAt(end);
        end.z = ground_m + 512;
        for (int halving = 1; halving <= 16; ++halving) {
          end.z += std::ldexp(is_visible(t, 0.002) ? -512 : 512, -halving);
        }
        end.z += dice_.Between(0.01, 0.3);
        return end.z > ground_m && is_visible(t, 0.002);
      };
      if (!raise(swept.first, 0) || !raise(swept.last, 1)) continue;
      // Only a culler's proofs of those two keep the sweep off other sheets.
      if (ground.is_composite() && !AreCulledClear(world, swept, curvature)) continue;
      bool is_clear = true;
      for (int step = 1; step < 24; ++step) is_clear = is_clear && is_visible(step / 24.0);
      const bool is_proved = IsClearInside(world, swept, curvature, {world, {}});
      EXPECT_TRUE(is_clear || !is_proved) << i;
      counts.first += is_proved ? 1 : 0;
      counts.second += is_clear ? 0 : 1;
    }
    return counts;
  }

  Dice dice_{TestSeed()};
};

TEST_F(Skipping, ForecastsHoldHoweverTheEndsMove) {
  for (const NamedTerrain& terrain : AwkwardTerrains()) {
    SCOPED_TRACE(terrain.name);
    CheckForecasts(*terrain.make(TestSeed()).MakeWorld());
  }
  EXPECT_THAT(CheckForecasts(*Hills()), testing::Pair(testing::Gt(500), testing::Gt(100)));
}

TEST_F(Skipping, ProofsHoldOnBentSheetsAndRoundInsets) {
  int clear = 0;
  int swept = 0;
  for (const NamedSheets& named : AwkwardSheets()) {
    SCOPED_TRACE(named.name);
    const std::shared_ptr<const World> world = named.make(TestSeed()).MakeWorld();
    const std::pair<int, int> proved = CheckForecasts(*world);
    EXPECT_GT(proved.first, 100);
    clear += proved.second;
    swept += CheckSweptLines(*world, 1'500).first;
  }
  EXPECT_GT(clear, 10);
  EXPECT_GT(swept, 100);
}

TEST_F(Skipping, ForecastsHoldOnPatchedGround) {
  const Countryside land(4, TestSeed());
  RandomEditor editor(land, TestSeed());
  EditedWorld edited(std::make_shared<OriginalWorld>(land.world));
  for (int i = 0; i < 30; ++i) edited.Apply(editor.Next()).IgnoreError();
  EXPECT_GT(CheckForecasts(*edited.world()).first, 500);
}

TEST_F(Skipping, EveryLineOfASweptLineThatIsProvedClearIsVisible) {
  std::pair<int, int> total;
  for (const NamedTerrain& terrain : AwkwardTerrains()) {
    SCOPED_TRACE(terrain.name);
    const auto [proved, spoilt] = CheckSweptLines(*terrain.make(TestSeed()).MakeWorld(), 2'000);
    total = {total.first + proved, total.second + spoilt};
  }
  EXPECT_THAT(total, testing::Pair(testing::Gt(1'000), testing::Gt(10)));
  EXPECT_GT(CheckSweptLines(*Hills(), 1'000).first, 400);
}

TEST_F(Skipping, APostBesideItsPathSpoilsASweptLineHoweverThePathsEndIsRounded) {
  Terrain terrain = Terrain::Flat(20, 20, 30, 0);
  terrain.heights(9, 5) = 3;
  const std::shared_ptr<const World> world = terrain.MakeWorld();
  const Sheet& sheet = world->ground().sheets()[0];
  ASSERT_EQ(sheet.HeightAt(10, 6), 3);
  const auto over = [&](double u, double v) {
    return sheet.map().ToWorking({u, v, sheet.HeightAt(u, v) + 2});
  };
  const auto status_of = [&](const Vector3& end) {
    return TestSight(*world, LineBetween(over(2, 13), end, {}), {}).status;
  };
  ASSERT_EQ(status_of(over(10.8, 5.9)), SightStatus::kVisible);
  ASSERT_EQ(status_of(over(10.48, 5.66)), SightStatus::kBlocked);
  ASSERT_EQ(status_of(over(10, 5.3)), SightStatus::kVisible);
  for (const double u : {10 - 1e-12, 10.0, 10 + 1e-12}) {
    EXPECT_FALSE(
        IsClearInside(*world, {over(2, 13), over(10.8, 5.9), over(u, 5.3)}, {}, {*world, {}}))
        << u;
  }
}

TEST_F(Skipping, NoSweptLineIsProvedForSampledSightOrThroughWhatDimsIt) {
  const std::shared_ptr<const World> world =
      Terrain::Flat(20, 20, 30, 0).MakeWorld({Forest("wood", {Rectangle(200, 0, 230, 200)}, 9, 1)});
  const auto is_proved = [&](double y, const SightOptions& options) {
    const auto at = [&](double x, double y) { return Vector3{x, y, 2}; };
    return IsClearInside(*world, {at(50, y), at(400, y), at(400, y + 1)}, {}, {*world, options});
  };
  EXPECT_TRUE(is_proved(100, {.min_transmittance = 0}));
  EXPECT_FALSE(is_proved(100, {}));
  EXPECT_TRUE(is_proved(400, {.want_transmittances = true}));
  EXPECT_FALSE(is_proved(400, {.visibility_m = 5'000, .want_transmittances = true}));
  EXPECT_FALSE(is_proved(400, {.sample_spacing_m = 50}));
}

TEST_F(Skipping, SweptLinesHoldAmongFeaturesAndOnPatchedGround) {
  const Countryside land(4, TestSeed());
  RandomEditor editor(land, TestSeed());
  EditedWorld edited(std::make_shared<OriginalWorld>(land.world));
  for (int i = 0; i < 30; ++i) edited.Apply(editor.Next()).IgnoreError();
  EXPECT_THAT(CheckSweptLines(*edited.world(), 4'000),
              testing::Pair(testing::Gt(1'000), testing::Gt(2)));
}

TEST_F(Skipping, ARunBreaksWhenItsPointStraysAndOnlyThen) {
  const std::shared_ptr<const World> world = Hills();
  scene::Motion motion{0, {{3'000, 3'000, 2}, {}, true}, 10 * Heading()};
  scene::StraightRun run;
  int long_ticks = 0;
  for (int tick = 0; tick < 600; ++tick) {
    const scene::TimeSpan time{(tick - 1) / 15.0, tick / 15.0};
    const bool strays = tick % 50 == 49;
    if (strays) motion.pose.position.z += 1e-5;
    const double promised_s = run.end_s();
    run.Follow(CentreOf(motion.At(time.to_s), *world), motion, time, world->ground());
    ASSERT_EQ(run.broken_end_s(), strays && time.to_s < promised_s ? promised_s : -HUGE_VAL);
    ASSERT_THAT(run.end(), IsNear(CentreOf(motion.At(run.end_s()), *world), 1e-7));
    long_ticks += run.is_long() ? 1 : 0;
  }
  EXPECT_GT(long_ticks, 300);
}

TEST_F(Skipping, ARunHoldsOnAClockThatReadsUnixTime) {
  constexpr double kStartS = 1.8e9;
  const std::shared_ptr<const World> world = Hills();
  const scene::Motion motion{kStartS, {{3'000, 3'000, 2}, {}, true}, 10 * Heading()};
  scene::StraightRun run;
  for (int tick = 0; tick < 600; ++tick) {
    const scene::TimeSpan time{kStartS + (tick - 1) / 15.0, kStartS + tick / 15.0};
    run.Follow(CentreOf(motion.At(time.to_s), *world), motion, time, world->ground());
    ASSERT_EQ(run.broken_end_s(), -HUGE_VAL) << tick;
  }
}

TEST_F(Skipping, ABoundThatHoldsCoversEveryStretchOfTimeSinceItWasMade) {
  const std::shared_ptr<const World> world = Hills();
  scene::Motion motion{0, {{3'000, 3'000, 2}, {}, true}, {8, 3}};
  scene::TemporalBound bound;
  bound.Begin(motion, 0, *world);
  struct Promise {
    double time_s;
    Vector3 centre;
    SpeedBound speed_bound;
  };
  std::vector<Promise> promises{{0, CentreOf(motion.pose, *world), bound.speed_bound()}};
  int breaks = 0;
  for (int tick = 1; tick < 3'000; ++tick) {
    const double now_s = tick / 15.0;
    if (tick % 10 == 0)
      motion.pose.position = motion.pose.position + dice_.Between(0, 0.4) * Heading();
    if (tick % 300 == 0)
      motion = {now_s, motion.At(now_s), dice_.Between(0, 15) * Heading(), 0.2 * Heading()};
    const Vector3 centre = CentreOf(motion.At(now_s), *world);
    if (!bound.Follow(centre - promises.back().centre, 1 / 15.0, motion, now_s, *world)) {
      promises.clear();
      ++breaks;
    }
    for (const auto& [time_s, then, speed_bound] : promises) {
      const double seconds = now_s - time_s + scene::TemporalBound::kSlackS + 1e-9;
      ASSERT_LE(PlanLength(centre - then), seconds * speed_bound.plan_m_per_s);
      ASSERT_LE(std::abs(centre.z - then.z), seconds * speed_bound.climb_m_per_s);
    }
    promises.push_back({now_s, centre, bound.speed_bound()});
  }
  EXPECT_THAT(breaks, testing::AllOf(testing::Gt(0), testing::Lt(100)));
}

TEST_F(Skipping, TheQueueGivesEachKeyWhenItIsDue) {
  scene::ExpiryQueue queue;
  std::map<uint32_t, float> due;
  for (int now = 0; now < 300; ++now) {
    const size_t keys = 10 + 2 * now;
    queue.Grow(keys);
    for (int i = 0; i < 9; ++i) {
      const uint32_t key = dice_.Below(keys);
      const auto time = static_cast<float>(now + dice_.Between(-2, 40));
      queue.Hasten(key, time);
      due[key] = due.contains(key) ? std::min(due[key], time) : time;
    }
    std::vector<uint32_t> expected;
    for (const auto& [key, time] : due) {
      if (time <= static_cast<float>(now)) expected.push_back(key);
    }
    for (const uint32_t key : expected) due.erase(key);
    std::vector<uint32_t> taken;
    queue.TakeDue(static_cast<float>(now), taken);
    ASSERT_EQ(taken, expected);
  }
}

TEST_F(Skipping, TheGridOffersEveryDiscThatASegmentCrosses) {
  const Aabb scope{{0, 0}, {1'000, 600}};
  const auto place = [&] { return Vector3{dice_.Between(0, 1'000), dice_.Between(0, 600)}; };
  int crossings = 0;
  for (int round = 0; round < 60; ++round) {
    std::vector<scene::Disc> discs(1 + round * 3);
    for (scene::Disc& disc : discs) {
      disc = {round % 3 == 0 ? Vector3{dice_.Between(-99, 1'099), 300} : place(),
              std::pow(10, dice_.Between(-1, 2))};
    }
    const scene::DiscGrid grid(discs, scope);
    for (int i = 0; i < 100; ++i) {
      const Vector3 from = place();
      const Vector3 to = std::array{place(), Vector3{from.x, 600}, Vector3{0, from.y}, from}[i % 4];
      std::set<uint32_t> offered;
      grid.AnyAlong(from, to, [&](uint32_t number) { return offered.insert(number), false; });
      for (uint32_t number = 0; number < discs.size(); ++number) {
        if (DistanceToSegment(discs[number].centre, from, to) > discs[number].radius_m) continue;
        ASSERT_TRUE(offered.contains(number));
        ++crossings;
      }
    }
  }
  EXPECT_GT(crossings, 5'000);
}

TEST_F(Skipping, AFewEditsEndAVerdictAsSoonAsTheyWouldAmongMany) {
  WorldChanges changes;
  const auto add = [&](const Vector3& at) {
    changes.features.push_back(
        {Aabb{at, at + Vector3{0, 0, 30}}.GrownInPlan(40), !dice_.OneIn(3), !dice_.OneIn(3)});
  };
  for (int i = 0; i < 32; ++i) add(dice_.Between(0, 3'000) * Heading());
  const scene::ChangeIndex few(changes, {});
  add({1e5, 1e5});
  const scene::ChangeIndex many(changes, {});
  int ended = 0;
  for (int i = 0; i < 2'000; ++i) {
    const auto anyone = [&](double speed_m_per_s) {
      return MovingPoint{dice_.Between(0, 3'000) * Heading() + Vector3{0, 0, dice_.Between(0, 60)},
                         {speed_m_per_s, speed_m_per_s}};
    };
    const MovingPoint from = anyone(i % 2 == 0 ? 0 : 10);
    const MovingPoint to = anyone(0);
    scene::SectorIndex sectors(from.at);
    sectors.Add(few.boxes(), scene::ChangeIndex::kNearProofM);
    const bool is_clear = dice_.OneIn(2);
    const double among_few_s =
        few.SecondsUnchanged(from, to, {}, is_clear, sectors.BoxesToward(to.at));
    const double among_many_s = many.SecondsUnchanged(from, to, {}, is_clear);
    // Their tests differ in what is only just near enough to matter.
    EXPECT_EQ(std::min(among_few_s, 20.0), std::min(among_many_s, 20.0));
    ended += among_few_s == 0 ? 1 : 0;
  }
  EXPECT_GT(ended, 100);
}

TEST_F(Skipping, ASectorIndexCoversEveryLineNearABoxAndFewOthers) {
  int near = 0;
  int covered = 0;
  for (int i = 0; i < 400; ++i) {
    // The axes are where the sectors' numbers turn and wrap.
    const Vector3 toward =
        i % 2 == 0 ? Heading()
                   : std::array<Vector3, 4>{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}}[i / 2 % 4];
    const Vector3 centre = std::pow(10, dice_.Between(0, 4)) * toward;
    const Aabb box = Aabb{centre, centre}.GrownInPlan(dice_.Between(0, 20));
    scene::SectorIndex sectors({});
    sectors.Add({&box, 1}, 1);
    for (int j = 0; j < 200; ++j) {
      const Vector3 point = dice_.Between(0, 3) * (centre + dice_.Between(0, 60) * Heading());
      const std::vector<Vector3> ring = box.Ring();
      bool is_near = Encloses(ring, point);
      for (int k = 0; k < 4; ++k)
        is_near |= DistanceBetweenSegments({}, point, ring[k], ring[k + 1]) <= 1;
      ASSERT_TRUE(!is_near || sectors.MayCover(point));
      ASSERT_TRUE(!is_near || sectors.BoxesToward(point) == 1);
      near += is_near ? 1 : 0;
      covered += sectors.MayCover(point) ? 1 : 0;
    }
  }
  EXPECT_LT(covered, 2 * near);
}

}  // namespace
}  // namespace ridgeline
