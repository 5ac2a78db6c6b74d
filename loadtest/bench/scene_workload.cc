// A live scene, beside Embree on every pair once, and then in each tick on the pairs with a mover.
#include <algorithm>
#include <numeric>
#include <random>

#include "absl/strings/str_cat.h"
#include "engine/scene/centre.h"
#include "geometry/angles.h"
#include "loadtest/bench/bench.h"
#include "loadtest/bench/disagreement.h"
#include "terrain/ground/ground.h"

namespace ridgeline::bench {
namespace {

constexpr double kSideM = 10'000;
constexpr double kHeightM = 2;
constexpr double kSpeedMPerS = 10;
constexpr size_t kOneMoverIn = 10;
constexpr int kTicks = 150;
// These two keep the workload short.
constexpr int kTicksOfAVariation = 30;
constexpr int kMaxRounds = 3;
constexpr double kTickS = 1.0 / 15;
constexpr std::array kComparedTicks{0, kTicks / 2, kTicks - 1};

// Observers are numbered from 0, and targets follow them. All follow the ground.
scene::Change TwoSides(const Site& site, size_t one_mover_in) {
  const size_t count = site.settings().matrix_points;
  const uint64_t seed = site.settings().seed;
  // Movers must stay on even a small terrain.
  const Aabb extent = site.world().ground().box();
  const double room_m = std::min(extent.high.x - extent.low.x, extent.high.y - extent.low.y) -
                        2.5 * kSpeedMPerS * kTicks * kTickS;
  std::mt19937_64 random(seed);
  scene::Change change;
  for (const bool observes : {true, false}) {
    const Points places = SamplePoints(site.world(), std::min(kSideM, room_m), kHeightM, count,
                                       observes ? seed : ~seed);
    for (size_t i = 0; i < count; ++i) {
      const uint64_t id = change.entities.size();
      change.entities.push_back({.id = id, .group = observes ? "blue" : "red"});
      const auto [east, north] = SineAndCosine(std::uniform_real_distribution(0.0, 360.0)(random));
      const double speed_m_per_s = i % one_mover_in == 0 ? kSpeedMPerS : 0;
      change.motions.emplace_back(
          id, scene::Motion{.pose = {{places.x[i], places.y[i], kHeightM}, {}, true},
                            .velocity = speed_m_per_s * Vector3{east, north}});
    }
  }
  change.questions.push_back(
      {"sight", scene::SightQuestion{{{"blue"}}, {{"red"}}, Curvature::FlatEarth()}});
  return change;
}

// Vehicles of two sides that see and collide, and that block each other's sight if `block`.
scene::Change AsVehicles(scene::Change change, bool block) {
  for (scene::EntitySpec& spec : change.entities) {
    spec.shape = BodyShape::kBox;
    spec.size = {0, 6, 3, 2};
    spec.sensor_height_m = spec.target_height_m = 1;
  }
  for (auto& [id, motion] : change.motions) motion.pose.position.z = 1;
  auto& sight = std::get<scene::SightQuestion>(change.questions[0].kind);
  sight.curvature = Curvature();
  if (block) sight.blockers.emplace();
  change.questions.push_back({"collisions", scene::CollisionQuestion()});
  return change;
}

struct Run {
  double mean_ms() const { return std::accumulate(tick_ms.begin(), tick_ms.end(), 0.0) / kTicks; }

  std::vector<double> tick_ms;  // the first includes putting the entities
  std::vector<scene::Report> reports;
  scene::PairTally tally;
};

// `next(tick)` gives any change that a tick begins with.
Run Play(Engine& engine, const scene::Change& first, int ticks,
         const std::function<scene::Change(int)>& next = nullptr) {
  const std::unique_ptr<scene::Scene> scene = Require(engine.OpenScene(Frame::Working()));
  Run run;
  for (int tick = 0; tick < ticks; ++tick) {
    scene::Change change = tick == 0 ? first : next == nullptr ? scene::Change() : next(tick);
    run.tick_ms.push_back(1e3 * Seconds([&] {
                            Require(scene->Apply(std::move(change)));
                            run.reports.push_back(Require(scene->Advance(tick * kTickS)));
                          }));
    for (const scene::Answer& answer : run.reports.back().answers) Require(answer.status);
  }
  run.tally = scene->tally();
  return run;
}

// Every pair, as the peer is asked for it.
struct Poses {
  Poses(const World& world, const scene::Change& change, int tick) {
    for (const auto& [id, motion] : change.motions) {
      const bool observes = id < change.motions.size() / 2;
      const Vector3 centre = CentreOf(motion.At(tick * kTickS), world);
      (observes ? observers : targets).Add(centre);
      if (observes) (motion.travels() ? moving_observers : still_observers).Add(centre);
      if (!observes && motion.travels()) moving_targets.Add(centre);
    }
  }

  Points observers;
  Points targets;
  Points moving_observers;
  Points still_observers;
  Points moving_targets;
};

size_t CountDisagreements(Site& site, const scene::Change& change, const Run& run,
                          EmbreePeer::Form form) {
  const size_t count = site.settings().matrix_points;
  std::vector<uint8_t> seen(count * count);
  std::vector<uint8_t> blocked(count * count);
  size_t disagreements = 0;
  for (int tick = 0; tick < kTicks; ++tick) {
    for (const scene::Answer& answer : run.reports[tick].answers) {
      for (const auto& [from, to] : answer.lost) seen[from * count + to - count] = 0;
      for (const auto& [from, to] : answer.gained) seen[from * count + to - count] = 1;
    }
    if (std::ranges::count(kComparedTicks, tick) == 0) continue;
    const Poses poses(site.world(), change, tick);
    site.embree().TraceMatrix(poses.observers.view(), poses.targets.view(), form, blocked);
    for (size_t pair = 0; pair < seen.size(); ++pair) {
      if (Disagree(site.world(), poses.observers.view()[pair / count],
                   poses.targets.view()[pair % count], seen[pair] != 0, blocked[pair] == 0)) {
        ++disagreements;
      }
    }
  }
  return disagreements;
}

// Scattered among the entities.
WorldEdit Battlefield(const World& world, const scene::Change& change, size_t count,
                      bool are_craters) {
  const PostLayout& posts = world.ground().layout();
  std::mt19937_64 random(count);
  WorldEdit edit;
  for (size_t i = 0; i < count; ++i) {
    const auto anyone = [&] {
      return change.motions[random() % change.motions.size()].second.pose.position;
    };
    const Vector3 near = anyone();
    const Vector3 at = Between(near, anyone(), 0.05);
    if (are_craters) {
      edit.put_patches.emplace_back(
          absl::StrCat(i),
          GroundPatch{{at}, std::max(posts.spacing_x_m, posts.spacing_y_m), 0, -2});
    } else {
      edit.put_features.push_back({.feature_class = FeatureClass::kObstacle,
                                   .shape = Shape::kCircle,
                                   .substance = Substance::kSolid,
                                   .id = absl::StrCat(i),
                                   .paths = {{{at}}},
                                   .height_m = 2.5,
                                   .width_m = 6});
    }
  }
  return edit;
}

// A tick and a matrix among old edits, over the same with none.
void MeasureOldEdits(Engine& engine, const scene::Change& change, Result& result) {
  constexpr size_t kOldEdits = 1'000;
  const Poses poses(engine.world(), change, 0);
  Points observers = poses.observers;
  Points targets = poses.targets;
  for (Points* points : {&observers, &targets}) std::ranges::fill(points->z, kHeightM);
  MatrixQuery matrix{observers.view(), targets.view(), Frame::Working(), Curvature::FlatEarth()};
  matrix.frame.heights = HeightReference::kAboveGround;

  std::array<std::unique_ptr<scene::Scene>, 3> scenes;  // bare, with craters, with wrecks
  for (size_t i = 0; i < scenes.size(); ++i) {
    scene::Change first = change;
    if (i > 0) first.edit = Battlefield(engine.world(), change, kOldEdits, i == 1);
    scenes[i] = Require(engine.OpenScene(Frame::Working()));
    Require(scenes[i]->Apply(std::move(first)));
  }
  std::array<std::vector<double>, 3> ticks_s;
  std::array<std::vector<double>, 3> matrices_s;
  for (int tick = 0; tick < 2 * kTicksOfAVariation; ++tick) {
    for (size_t i = 0; i < scenes.size(); ++i) {
      ticks_s[i].push_back(Seconds([&] { Require(scenes[i]->Advance(tick * kTickS)); }));
      if (tick % 12 == 0)
        matrices_s[i].push_back(Seconds([&] { Require(engine.Ask(scenes[i]->world(), matrix)); }));
    }
  }
  result.beside.insert(result.beside.end(),
                       {{"craters_tick_factor", Median(ticks_s[1]) / Median(ticks_s[0])},
                        {"wrecks_tick_factor", Median(ticks_s[2]) / Median(ticks_s[0])},
                        {"craters_matrix_factor", Median(matrices_s[1]) / Median(matrices_s[0])},
                        {"wrecks_matrix_factor", Median(matrices_s[2]) / Median(matrices_s[0])}});
}

std::vector<std::pair<std::string, double>> TimesOf(const Run& run) {
  const auto pairs = static_cast<double>(run.tally.kept + run.tally.proved + run.tally.tested);
  return {{"first_tick_ms", run.tick_ms[0]},
          {"second_tick_ms", run.tick_ms[1]},
          {"median_tick_ms", Median(run.tick_ms)},
          {"slowest_later_tick_ms", *std::max_element(&run.tick_ms[2], &run.tick_ms.back() + 1)},
          {"kept_percent", 100 * static_cast<double>(run.tally.kept) / pairs},
          {"proved_percent", 100 * static_cast<double>(run.tally.proved) / pairs},
          {"tested_percent", 100 * static_cast<double>(run.tally.tested) / pairs}};
}

void MeasureVariations(Engine& engine, const scene::Change& change, Result& result) {
  const auto measure = [&](const char* name, const scene::Change& first,
                           const std::function<scene::Change(int)>& next = nullptr) {
    result.beside.emplace_back(name, Median(Play(engine, first, kTicksOfAVariation, next).tick_ms));
  };
  measure("with_collisions_ms", AsVehicles(change, false));
  measure("and_entities_blocking_ms", AsVehicles(change, true));
  const PostLayout& posts = engine.world().ground().layout();
  measure("with_a_crater_each_tick_ms", change, [&](int tick) {
    const Vector3 at = change.motions[tick % change.motions.size()].second.pose.position;
    const GroundPatch crater{{at}, std::max(posts.spacing_x_m, posts.spacing_y_m), 0, -2};
    return scene::Change{.edit = WorldEdit{.put_patches = {{absl::StrCat(tick % 16), crater}}}};
  });
}

Result RaceScene(Site& site, const scene::Change& change) {
  const std::unique_ptr<Engine> engine = site.MakeEngine();
  Run run;
  std::vector<uint8_t> blocked(change.entities.size() * change.entities.size() / 4);
  const auto trace = [&](const Poses& poses, EmbreePeer::Form form) {
    site.embree().TraceMatrix(poses.observers.view(), poses.targets.view(), form, blocked);
  };
  // Rays start from the movers, so that each has many to sort by bearing.
  const auto trace_movers = [&](const Poses& poses, EmbreePeer::Form form) {
    site.embree().TraceMatrix(poses.moving_observers.view(), poses.targets.view(), form, blocked);
    site.embree().TraceMatrix(poses.moving_targets.view(), poses.still_observers.view(), form,
                              blocked);
  };
  site.embree();  // Built before any clock starts.
  const Poses first(site.world(), change, 0);
  const EmbreePeer::Form form =
      FastestForm([&](EmbreePeer::Form tried) { trace_movers(first, tried); });

  Result result = Race(
      std::min(site.settings().rounds, kMaxRounds),
      [&] {
        run = Play(*engine, change, kTicks);
        return run.mean_ms();
      },
      [&] {
        std::vector<double> later_s;
        for (const int tick : kComparedTicks) {
          const Poses poses(site.world(), change, tick);
          later_s.push_back(Seconds([&] { trace_movers(poses, form); }));
        }
        return 1e3 * (Seconds([&] { trace(first, form); }) + (kTicks - 1) * Median(later_s)) /
               kTicks;
      });
  result.peer = absl::StrCat(EmbreePeer::Version(), ", ", form.Name());
  result.culler = engine->culler().Summary();
  result.unit = "ms/tick";
  result.disagreements = CountDisagreements(site, change, run, form);
  result.beside = TimesOf(run);
  return result;
}

}  // namespace

Result RunScene(Site& site) {
  const scene::Change change = TwoSides(site, kOneMoverIn);
  Result result = RaceScene(site, change);
  const std::unique_ptr<Engine> engine = site.MakeEngine();
  MeasureVariations(*engine, change, result);
  MeasureOldEdits(*engine, change, result);
  return result;
}

Result RunMovingScene(Site& site) { return RaceScene(site, TwoSides(site, 1)); }

}  // namespace ridgeline::bench
