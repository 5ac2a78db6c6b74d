// Collisions beside a game engine and FCL, one thread against one.
#include <algorithm>
#include <map>
#include <numbers>
#include <random>

#include "cpu_exact/feature_lookup.h"
#include "geometry/angles.h"
#include "loadtest/bench/bench.h"
#include "loadtest/bench/bullet_peer.h"
#include "loadtest/bench/coal_peer.h"
#include "loadtest/bench/jolt_peer.h"
#include "loadtest/town_lines.h"
#include "terrain/ground/ground.h"

namespace ridgeline::bench {
namespace {

#ifdef RIDGELINE_NEWEST_PEERS
using GamePeer = JoltPeer;
using SpherePeer = CoalSpheres;
#else
using GamePeer = BulletPeer;
using SpherePeer = FclSpheres;
#endif

constexpr size_t kLinesToAVehicle = 200;
constexpr int kTicksInARound = 15;
constexpr double kStepM = 10.0 / 15;
constexpr int kMaxSphereRounds = 3;
constexpr double kDegrees = 180 / std::numbers::pi;

// Pairs that one side has, deeper than the peer's rounding, and the other lacks.
size_t CountDisagreements(const CollisionAnswer& ours, const std::vector<PeerContact>& theirs,
                          double rounding_m) {
  std::map<PairKey, double> depths_m;
  for (const auto& [pair, depth_m] : theirs) {
    double& deepest_m = depths_m.try_emplace(pair, depth_m).first->second;
    deepest_m = std::max(deepest_m, depth_m);
  }
  size_t count = 0;
  for (const Contact& contact : ours.contacts.span()) {
    count += depths_m.erase(contact.pair) == 0 && contact.depth_m > rounding_m ? 1 : 0;
  }
  for (const auto& [pair, depth_m] : depths_m) count += depth_m > rounding_m ? 1 : 0;
  return count;
}

// On the ground, and tilted with it.
void Settle(const Ground& ground, Entity& vehicle) {
  const Vector3 up = ground.NormalAt(vehicle.from);
  const auto [east, north] = SineAndCosine(vehicle.attitude.heading_deg);
  const Vector3 ahead{east, north};
  vehicle.from.z = ground.HeightAt(vehicle.from) + vehicle.size.height_m / 2 / up.z;
  vehicle.attitude.pitch_deg = kDegrees * std::atan(-PlanDot(up, ahead) / up.z);
  vehicle.attitude.roll_deg = -kDegrees * std::asin(PlanDot(up, LeftOf(ahead)));
}

// Cars and lorries that wander at 10 m/s, and turn away when their middles reach a building.
std::vector<std::vector<Entity>> Drive(const World& world, size_t count, int ticks, uint64_t seed) {
  const Points places = SampleTownSegments(world, count, seed);
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> either(-1, 1);
  std::vector<Entity> vehicles;
  for (size_t i = 0; i < count; ++i) {
    const BodySize size = i % 10 == 0 ? BodySize{NAN, 8, 2.5, 3} : BodySize{NAN, 4.5, 1.8, 1.5};
    vehicles.push_back({BodyShape::kBox, size, places.view()[2 * i], {180 * either(random)}});
    Settle(world.ground(), vehicles.back());
  }
  std::vector<std::vector<Entity>> history{vehicles};
  while (std::ssize(history) < ticks) {
    for (Entity& vehicle : vehicles) {
      const auto [east, north] = SineAndCosine(vehicle.attitude.heading_deg);
      const Vector3 next = vehicle.from + kStepM * Vector3{east, north};

      const bool is_open = !std::isnan(world.ground().HeightAt(next)) &&
                           FeaturesIn(world, {{next}}, MaskOf(FeatureClass::kBuilding)).empty();
      if (is_open) vehicle.from = next;
      vehicle.attitude.heading_deg += is_open ? 2 * either(random) : 10;
      Settle(world.ground(), vehicle);
    }
    history.push_back(vehicles);
  }
  return history;
}

// What the peer is asked: overlaps at an instant, with features and each other.
CollisionQuery AsPeersQuestion(const EntitySet& entities) {
  CollisionQuery query = entities.Query();
  query.options.ground_layers = 0;
  query.options.rules.support_tolerance_m = 0;
  return query;
}

double MedianMs(Engine& engine, const CollisionQuery& query, int rounds) {
  std::vector<double> times_ms(rounds);
  for (double& time_ms : times_ms) time_ms = 1e3 * Seconds([&] { Require(engine.Ask(query)); });
  return Median(times_ms);
}

bool AreSame(const CollisionAnswer& a, const CollisionAnswer& b) {
  return std::ranges::equal(a.contacts.span(), b.contacts.span());
}

void AddOtherCullers(const Site& site, const CollisionQuery& query, const CollisionAnswer& expected,
                     int rounds, Result& result) {
  for (const CullerMode mode : {CullerMode::kNone, CullerMode::kGpu}) {
    const std::unique_ptr<Engine> other = site.MakeEngine(mode, site.settings().threads);
    if (other == nullptr) continue;
    result.disagreements += AreSame(Require(other->Ask(query)), expected) ? 0 : 1;
    result.beside.emplace_back(
        mode == CullerMode::kGpu ? "ms_with_gpu_culler" : "ms_with_no_culler",
        MedianMs(*other, query, rounds));
  }
}

std::unique_ptr<Engine> OneThreadEngine(const Site& site) {
  std::unique_ptr<Engine> engine = site.MakeEngine(site.settings().culler, 1);
  return engine != nullptr ? std::move(engine) : site.MakeEngine();  // which says why there is none
}

}  // namespace

Result RunCollideTown(Site& site) {
  const Settings& settings = site.settings();
  const size_t count = std::max<size_t>(settings.lines / kLinesToAVehicle, 16);
  const std::vector<std::vector<Entity>> ticks =
      Drive(site.world(), count, 1 + settings.rounds * kTicksInARound, settings.seed);
  const std::unique_ptr<Engine> engine = OneThreadEngine(site);
  const std::vector<SolidMesh> solids = MeshSolids(site.world());
  std::optional<GamePeer> peer;
  const double peer_build_s = Seconds([&] {
    peer.emplace(solids, ticks[0]);
    peer->Collide(ticks[0]);
  });

  std::vector<CollisionAnswer> ours(ticks.size());
  size_t our_tick = 0;
  size_t their_tick = 0;
  size_t disagreements = 0;
  size_t asked_again = 0;
  Result result = Race(
      settings.rounds,
      [&] {
        double seconds = 0;
        for (int i = 0; i < kTicksInARound; ++i) {
          const EntitySet entities(ticks[++our_tick]);
          seconds +=
              Seconds([&] { ours[our_tick] = Require(engine->Ask(AsPeersQuestion(entities))); });
        }
        return 1e3 * seconds / kTicksInARound;
      },
      [&] {
        double seconds = 0;
        for (int i = 0; i < kTicksInARound; ++i) {
          std::vector<PeerContact> theirs;
          seconds += Seconds([&] { theirs = peer->Collide(ticks[++their_tick]); });
          if (CountDisagreements(ours[their_tick], theirs, GamePeer::kRoundingM) == 0) continue;
          // Bullet can keep a contact after its bodies have parted, so a new world is asked.
          ++asked_again;
          theirs = GamePeer(solids, ticks[their_tick]).Collide(ticks[their_tick]);
          disagreements += CountDisagreements(ours[their_tick], theirs, GamePeer::kRoundingM);
        }
        return 1e3 * seconds / kTicksInARound;
      });
  result.disagreements = disagreements;
  result.peer = std::string(GamePeer::kName) + "; one thread each";
  result.culler = engine->culler().Summary();
  result.unit = "ms a tick";

  std::vector<Entity> swept = ticks.end()[-2];
  for (size_t i = 0; i < count; ++i) {
    swept[i].to = ticks.back()[i].from;
    swept[i].end_attitude = ticks.back()[i].attitude;
  }
  const EntitySet last(ticks.back());
  const std::unique_ptr<Engine> pool = site.MakeEngine();
  result.beside = {
      {"vehicles", count},
      {"contacts", ours.back().contacts.size()},
      {"peer_precomputation_s", peer_build_s},
      {"ticks_asked_of_a_new_peer", asked_again},
      {"ms_on_all_threads", MedianMs(*pool, AsPeersQuestion(last), kTicksInARound)},
      {"ms_swept_with_ground", MedianMs(*pool, EntitySet(swept).Query(), kTicksInARound)}};
#ifdef RIDGELINE_NEWEST_PEERS
  // Bullet's search has one thread.
  size_t tick = 0;
  const Result threaded = Race(
      settings.rounds * kTicksInARound,
      [&] { return MedianMs(*pool, AsPeersQuestion(EntitySet(ticks[++tick])), 1); },
      [&] {
        std::vector<PeerContact> theirs;
        const double seconds =
            Seconds([&] { theirs = peer->Collide(ticks[tick], settings.threads); });
        result.disagreements += CountDisagreements(ours[tick], theirs, GamePeer::kRoundingM);
        return 1e3 * seconds;
      });
  result.beside.emplace_back("ratio_on_all_threads", threaded.ratio);
#endif
  AddOtherCullers(site, AsPeersQuestion(last), ours.back(), kTicksInARound, result);
  return result;
}

Result RunCollideSpheres(Site& site) {
  const Settings& settings = site.settings();
  const Aabb terrain = site.world().ground().box();
  const Vector3 corner{terrain.low.x, terrain.low.y, terrain.high.z + 1000};
  const std::vector<Entity> spheres = ScatterSpheres(settings.lines, corner, settings.seed);
  const std::vector<Entity> tenth = ScatterSpheres(settings.lines / 10, corner, settings.seed);
  const std::unique_ptr<Engine> engine = OneThreadEngine(site);

  // Making their objects is not timed. The slower peer is run on the tenth alone.
  std::vector<PeerContact> theirs;
  const auto sphere_peer_ms = [&theirs](std::span<const Entity> entities) {
    const SpherePeer peer(entities);
    return 1e3 * Seconds([&] { theirs = peer.Collide(); });
  };
  const auto game_peer_ms = [&theirs](std::span<const Entity> entities) {
    GamePeer peer({}, entities);
    return 1e3 * Seconds([&] { theirs = peer.Collide(entities); });
  };
  const double sphere_peer_tenth_ms = sphere_peer_ms(tenth);
  const double game_peer_tenth_ms = game_peer_ms(tenth);
  const bool sphere_peer_is_faster = sphere_peer_tenth_ms <= game_peer_tenth_ms;

  const EntitySet all(spheres);
  CollisionAnswer ours;
  const int rounds = std::min(settings.rounds, kMaxSphereRounds);
  Result result = Race(
      rounds, [&] { return 1e3 * Seconds([&] { ours = Require(engine->Ask(all.Query())); }); },
      [&] { return sphere_peer_is_faster ? sphere_peer_ms(spheres) : game_peer_ms(spheres); });
  result.disagreements = CountDisagreements(ours, theirs, sphere_peer_is_faster ? 1e-9 : 1e-3);
  result.peer = std::string(sphere_peer_is_faster ? SpherePeer::kName : GamePeer::kName) +
                "; one thread each";
  result.culler = engine->culler().Summary();
  result.unit = "ms";
  const EntitySet few(tenth);
  const Result growth = Race(
      settings.rounds, [&] { return MedianMs(*engine, few.Query(), 3); },
      [&] { return MedianMs(*engine, all.Query(), 1); });
  result.beside = {{"spheres", spheres.size()},
                   {"contacts", ours.contacts.size()},
                   {"ms_for_a_tenth", growth.ours},
                   {"growth_from_a_tenth", growth.ratio},
                   {"sphere_peer_ms_for_a_tenth", sphere_peer_tenth_ms},
                   {"game_peer_ms_for_a_tenth", game_peer_tenth_ms},
                   {"ms_on_all_threads", MedianMs(*site.MakeEngine(), all.Query(), rounds)}};
  AddOtherCullers(site, all.Query(), ours, 1, result);
  return result;
}

}  // namespace ridgeline::bench
