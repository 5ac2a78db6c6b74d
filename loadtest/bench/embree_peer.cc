#include "loadtest/bench/embree_peer.h"

#ifdef RIDGELINE_NEWEST_PEERS
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "loadtest/bench/threads.h"
#include "terrain/ground/ground.h"
#include "terrain/import/maps/polygons.h"

namespace ridgeline::bench {
namespace {

using Segment = EmbreePeer::Segment;

constexpr size_t kRaysPerCall = 256;
constexpr int kMortonBits = 7;  // on each axis
constexpr size_t kBearings = 512;

struct Mesh {
  std::vector<std::array<float, 3>> vertices;
  std::vector<std::array<uint32_t, 3>> triangles;
  std::vector<RTCGrid> grids;  // in their place
};

void Attach(const Mesh& mesh, RTCDevice device, RTCScene scene) {
  RTCGeometry geometry = rtcNewGeometry(
      device, mesh.grids.empty() ? RTC_GEOMETRY_TYPE_TRIANGLE : RTC_GEOMETRY_TYPE_GRID);
  rtcSetGeometryBuildQuality(geometry, RTC_BUILD_QUALITY_HIGH);
  const auto fill = [geometry]<typename T>(RTCBufferType type, RTCFormat format,
                                           const std::vector<T>& values) {
    std::ranges::copy(values, static_cast<T*>(rtcSetNewGeometryBuffer(geometry, type, 0, format,
                                                                      sizeof(T), values.size())));
  };
  fill(RTC_BUFFER_TYPE_VERTEX, RTC_FORMAT_FLOAT3, mesh.vertices);
  mesh.grids.empty() ? fill(RTC_BUFFER_TYPE_INDEX, RTC_FORMAT_UINT3, mesh.triangles)
                     : fill(RTC_BUFFER_TYPE_GRID, RTC_FORMAT_GRID, mesh.grids);
  rtcCommitGeometry(geometry);
  rtcAttachGeometry(scene, geometry);
  rtcReleaseGeometry(geometry);
}

std::vector<Rings> PolygonsOf(const FeatureSet& set, const Feature& building) {
  std::vector<Rings> polygons;
  for (const PathRange& range : set.PathsOf(building)) {
    const Path ring = set.VerticesOf(range);
    if (SignedArea(ring) > 0) polygons.emplace_back();
    polygons.back().push_back({{ring.begin(), ring.end()}, SignedArea(ring) < 0});
  }
  return polygons;
}

Vector3 MiddleOf(const SheetMap& map) {
  return map.ToWorking({(map.columns() + 1) / 2.0, (map.rows() + 1) / 2.0});
}

// Walls go down to the lowest ground under them, and there is a floor only if it is raised.
void AddPrism(const Ground& ground, const Feature& building, const Rings& polygon,
              const std::function<void(const std::array<Vector3, 3>&)>& add) {
  const auto at = [](const Vector3& place, double z) { return Vector3{place.x, place.y, z}; };
  const double top = building.top_m;
  const double bottom = std::max(building.bottom_m, LowestGround(ground, polygon).value_or(top));
  for (const auto& [a, b, c] : Triangulate(polygon)) {
    add({at(a, top), at(b, top), at(c, top)});
    if (bottom == building.bottom_m) add({at(a, bottom), at(c, bottom), at(b, bottom)});
  }
  for (const auto& [ring, is_hole] : polygon) {
    for (size_t i = 1; i < ring.size(); ++i) {
      add({at(ring[i - 1], bottom), at(ring[i], bottom), at(ring[i], top)});
      add({at(ring[i - 1], bottom), at(ring[i], top), at(ring[i - 1], top)});
    }
  }
}

RTCRay ToRay(const Segment& segment) {
  const auto& [start, step, index] = segment;
  return {start[0], start[1], start[2], 0, step[0], step[1], step[2], 0, 1, ~0U, index, 0};
}

// The calls that differ between Embree's versions. The fourth has no streams.
#ifdef RIDGELINE_NEWEST_PEERS
class Tracer {
 public:
  static constexpr bool kHasStreams = false;

  Tracer(RTCScene scene, bool coherent) : scene_(scene) {
    rtcInitIntersectArguments(&intersect_);
    rtcInitOccludedArguments(&occlude_);
    intersect_.feature_mask = occlude_.feature_mask = RTC_FEATURE_FLAG_TRIANGLE;
    if (coherent) intersect_.flags = occlude_.flags = RTC_RAY_QUERY_FLAG_COHERENT;
  }

  void Trace(RTCRayHit& ray) { rtcIntersect1(scene_, &ray, &intersect_); }
  void Trace(RTCRay& ray) { rtcOccluded1(scene_, &ray, &occlude_); }
  void Trace(const int* valid, RTCRayHit8& rays) {
    rtcIntersect8(valid, scene_, &rays, &intersect_);
  }
  void Trace(const int* valid, RTCRay8& rays) { rtcOccluded8(valid, scene_, &rays, &occlude_); }
  void Stream(auto /*rays*/) {}

 private:
  RTCScene scene_;
  RTCIntersectArguments intersect_;
  RTCOccludedArguments occlude_;
};
#else
class Tracer {
 public:
  static constexpr bool kHasStreams = true;

  Tracer(RTCScene scene, bool coherent) : scene_(scene) {
    rtcInitIntersectContext(&context_);
    if (coherent) context_.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
  }

  void Trace(RTCRayHit& ray) { rtcIntersect1(scene_, &context_, &ray); }
  void Trace(RTCRay& ray) { rtcOccluded1(scene_, &context_, &ray); }
  void Trace(const int* valid, RTCRayHit8& rays) { rtcIntersect8(valid, scene_, &context_, &rays); }
  void Trace(const int* valid, RTCRay8& rays) { rtcOccluded8(valid, scene_, &context_, &rays); }
  void Stream(std::span<RTCRayHit> rays) {
    rtcIntersect1M(scene_, &context_, rays.data(), rays.size(), sizeof(RTCRayHit));
  }
  void Stream(std::span<RTCRay> rays) {
    rtcOccluded1M(scene_, &context_, rays.data(), rays.size(), sizeof(RTCRay));
  }

 private:
  RTCScene scene_;
  RTCIntersectContext context_;
};
#endif

// Embree marks a ray that is occluded with a negative tfar, and one that hits with the hit's own.
template <bool kFindsHits>
void TracePacket(Tracer& tracer, std::span<RTCRay> rays) {
  RTCRayHit8 with_hits;
  RTCRay8& packet = with_hits.ray = {};
  alignas(32) std::array<int, 8> valid{};
  for (size_t lane = 0; lane < rays.size(); ++lane) {
    const RTCRay& ray = rays[lane];
    valid[lane] = -1;
    packet.org_x[lane] = ray.org_x;
    packet.org_y[lane] = ray.org_y;
    packet.org_z[lane] = ray.org_z;
    packet.dir_x[lane] = ray.dir_x;
    packet.dir_y[lane] = ray.dir_y;
    packet.dir_z[lane] = ray.dir_z;
    packet.tfar[lane] = ray.tfar;
    packet.mask[lane] = ray.mask;
  }
  if constexpr (kFindsHits) {
    std::ranges::fill(with_hits.hit.geomID, RTC_INVALID_GEOMETRY_ID);
    tracer.Trace(valid.data(), with_hits);
  } else {
    tracer.Trace(valid.data(), packet);
  }
  for (size_t lane = 0; lane < rays.size(); ++lane) rays[lane].tfar = packet.tfar[lane];
}

void FindHits(Tracer& tracer, bool as_stream, std::span<RTCRay> rays) {
  std::array<RTCRayHit, kRaysPerCall> hits;
  for (size_t i = 0; i < rays.size(); ++i) {
    hits[i].ray = rays[i];
    hits[i].hit.geomID = RTC_INVALID_GEOMETRY_ID;
    if (!as_stream) tracer.Trace(hits[i]);
  }
  if (as_stream) tracer.Stream(std::span(hits).first(rays.size()));
  for (size_t i = 0; i < rays.size(); ++i) rays[i].tfar = hits[i].ray.tfar;
}

// Traces segment_at(i) for i in [begin, end).
template <typename SegmentAt, typename Answer>
void Trace(RTCScene scene, EmbreePeer::Form form, size_t begin, size_t end, SegmentAt segment_at,
           std::span<Answer> answers) {
  constexpr bool kFindsHits = std::is_same_v<Answer, float>;
  const EmbreePeer::Call call = form.call;
  Tracer tracer(scene, form.coherent);
  std::array<RTCRay, kRaysPerCall> buffer;
  for (size_t first = begin; first < end; first += kRaysPerCall) {
    const std::span rays = std::span(buffer).first(std::min(kRaysPerCall, end - first));
    for (size_t i = 0; i < rays.size(); ++i) rays[i] = ToRay(segment_at(first + i));
    if (call == EmbreePeer::Call::kPacket) {
      for (size_t i = 0; i < rays.size(); i += 8)
        TracePacket<kFindsHits>(tracer, rays.subspan(i, std::min<size_t>(8, rays.size() - i)));
    } else if (kFindsHits) {
      FindHits(tracer, call == EmbreePeer::Call::kStream, rays);
    } else if (call == EmbreePeer::Call::kStream) {
      tracer.Stream(rays);
    } else {
      for (RTCRay& ray : rays) tracer.Trace(ray);
    }
    for (const RTCRay& ray : rays)
      answers[ray.id] =
          kFindsHits ? static_cast<Answer>(ray.tfar) : static_cast<Answer>(ray.tfar < 0);
  }
}

// Rises with the true bearing, and needs no arctangent.
size_t BearingBin(double east, double north) {
  const double sweep = east / (std::abs(east) + std::abs(north) + 1e-9);
  return static_cast<size_t>((north < 0 ? 3 + sweep : 1 - sweep) * (kBearings / 4.0)) % kBearings;
}

std::vector<uint32_t> OrderByBearing(const Vector3& eye, const PointColumns& targets) {
  std::array<uint32_t, kBearings + 1> next{};
  std::vector<uint16_t> bins(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    bins[i] = BearingBin(targets.x[i] - eye.x, targets.y[i] - eye.y);
    ++next[bins[i] + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<uint32_t> order(targets.size());
  for (uint32_t i = 0; i < targets.size(); ++i) order[next[bins[i]]++] = i;
  return order;
}

}  // namespace

std::string EmbreePeer::Form::Name() const {
  const std::array names{"single rays", "packets of 8", "ray streams"};
  return std::string(sorted ? "sorted " : "unsorted ") + (coherent ? "coherent " : "") +
         names.at(static_cast<size_t>(call));
}

std::vector<EmbreePeer::Form> EmbreePeer::Forms() {
  std::vector<Form> forms;
  for (const bool sorted : {false, true}) {
    forms.push_back({Call::kSingle, sorted, false});
    for (const bool coherent : {false, true}) {
      forms.push_back({Call::kPacket, sorted, coherent});
      if (Tracer::kHasStreams) forms.push_back({Call::kStream, sorted, coherent});
    }
  }
  return forms;
}

std::string EmbreePeer::Version() { return "Embree " RTC_VERSION_STRING; }

EmbreePeer::EmbreePeer(const World& world, int threads, bool as_grid)
    : ground_(world.ground()),
      threads_(threads),
      origin_(MiddleOf(ground_.sheets()[0].map())),
      sorted_area_(ground_.box()) {
  const auto start = std::chrono::steady_clock::now();
  device_ = rtcNewDevice(("hugepages=1,threads=" + std::to_string(threads)).c_str());
  if (device_ == nullptr) throw std::runtime_error("Embree does not start");
  rtcSetDeviceMemoryMonitorFunction(
      device_,
      [](void* total, ssize_t change, bool /*done*/) {
        *static_cast<std::atomic<int64_t>*>(total) += change;
        return true;
      },
      &bytes_);
  scene_ = rtcNewScene(device_);
  rtcSetSceneFlags(
      scene_, RTC_SCENE_FLAG_ROBUST | (as_grid ? RTC_SCENE_FLAG_COMPACT : RTC_SCENE_FLAG_NONE));
  rtcSetSceneBuildQuality(scene_, RTC_BUILD_QUALITY_HIGH);

  AddGround(as_grid);
  AddBuildings(world);
  rtcCommitScene(scene_);
  if (rtcGetDeviceError(device_) != RTC_ERROR_NONE)
    throw std::runtime_error("Embree cannot build the scene");
  build_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

EmbreePeer::~EmbreePeer() {
  rtcReleaseScene(scene_);
  rtcReleaseDevice(device_);
}

void EmbreePeer::AddGround(bool as_grid) {
  const Sheet& sheet = ground_.sheets()[0];
  const auto columns = static_cast<uint32_t>(sheet.columns());
  Mesh mesh;
  for (int v = 1; v <= sheet.rows(); ++v) {
    for (int u = 1; u <= sheet.columns(); ++u) {
      Vector3 post = sheet.map().ToWorking({1.0 * u, 1.0 * v, sheet.PostAt(u, v)});
      // Embree leaves out a triangle that has a corner that is NaN, or all of a grid.
      if (as_grid && std::isnan(post.z)) post.z = sheet.lowest_m();
      mesh.vertices.push_back(MakeSegment(post, post, 0).start);
      if (as_grid || u == sheet.columns() || v == sheet.rows()) continue;
      const uint32_t north_west = (v - 1) * columns + (u - 1);
      mesh.triangles.push_back({north_west, north_west + 1, north_west + columns + 1});
      mesh.triangles.push_back({north_west, north_west + columns + 1, north_west + columns});
    }
  }
  if (as_grid)
    mesh.grids.push_back(
        {0, columns, static_cast<uint16_t>(columns), static_cast<uint16_t>(sheet.rows())});
  Attach(mesh, device_, scene_);
}

void EmbreePeer::AddBuildings(const World& world) {
  Mesh mesh;
  std::map<std::array<float, 3>, uint32_t> index_of;
  Aabb town;
  const auto add = [&](const std::array<Vector3, 3>& corners) {
    std::array<uint32_t, 3>& triangle = mesh.triangles.emplace_back();
    for (size_t i = 0; i < corners.size(); ++i) {
      const auto [vertex, is_new] =
          index_of.emplace(MakeSegment(corners[i], corners[i], 0).start, index_of.size());
      if (is_new) mesh.vertices.push_back(vertex->first);
      triangle[i] = vertex->second;
      town.Extend(corners[i]);
    }
  };
  const FeatureSet& set = world.features();
  for (const Feature& building : set.features.imported.span()) {
    if (building.feature_class != FeatureClass::kBuilding) continue;
    for (const Triangle& triangle : set.TrianglesOf(building)) {
      if (triangle.pane == Triangle::kOpaque) add(set.CornersOf(triangle));
    }
    if (building.shape == Shape::kMesh) continue;
    for (const Rings& polygon : PolygonsOf(set, building))
      AddPrism(ground_, building, polygon, add);
  }
  if (mesh.triangles.empty()) return;
  Attach(mesh, device_, scene_);
  sorted_area_ = town;
}

Segment EmbreePeer::MakeSegment(const Vector3& from, const Vector3& to, size_t index) const {
  const auto narrow = [](double x, double y, double z) {
    return std::array{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  return {narrow(from.x - origin_.x, from.y - origin_.y, from.z),
          narrow(to.x - from.x, to.y - from.y, to.z - from.z), static_cast<uint32_t>(index)};
}

uint32_t EmbreePeer::MortonKey(double x, double y) const {
  const auto spread = [](double fraction) {
    auto bits = static_cast<uint32_t>(std::clamp(fraction, 0.0, 0.999) * (1 << kMortonBits));
    bits = (bits | bits << 4) & 0x0F0FU;
    bits = (bits | bits << 2) & 0x3333U;
    return (bits | bits << 1) & 0x5555U;
  };
  const auto& [low, high] = sorted_area_;
  return spread((x - low.x) / (high.x - low.x)) | spread((y - low.y) / (high.y - low.y)) << 1;
}

// One parallel counting sort, which builds each segment straight into its place.
void EmbreePeer::SortLines(const PointColumns& from, const PointColumns& to) {
  const size_t count = from.size();
  keys_.resize(count);
  sorted_.resize(count);
  std::vector next(threads_, std::vector<uint32_t>(1 << (2 * kMortonBits)));
  const auto for_own_lines = [&](auto visit) {
    OnThreads(threads_, [&](int thread) {
      const size_t end = count * (thread + 1) / threads_;
      for (size_t i = count * thread / threads_; i < end; ++i) visit(i, next[thread]);
    });
  };
  for_own_lines([&](size_t i, std::vector<uint32_t>& counts) {
    keys_[i] = MortonKey(from.x[i], from.y[i]);
    ++counts[keys_[i]];
  });
  uint32_t place = 0;
  for (size_t key = 0; key < next[0].size(); ++key) {
    for (std::vector<uint32_t>& counts : next) place += std::exchange(counts[key], place);
  }
  for_own_lines([&](size_t i, std::vector<uint32_t>& places) {
    sorted_[places[keys_[i]]++] = MakeSegment(from[i], to[i], i);
  });
}

template <typename Answer>
void EmbreePeer::TraceLines(const PointColumns& from, const PointColumns& to, Form form,
                            std::span<Answer> answers) {
  if (form.sorted) SortLines(from, to);
  InParallel(threads_, from.size(), 16 * kRaysPerCall, [&](size_t begin, size_t end) {
    if (form.sorted) {
      Trace(scene_, form, begin, end, [&](size_t i) { return sorted_[i]; }, answers);
    } else {
      Trace(
          scene_, form, begin, end, [&](size_t i) { return MakeSegment(from[i], to[i], i); },
          answers);
    }
  });
}

template void EmbreePeer::TraceLines(const PointColumns&, const PointColumns&, Form,
                                     std::span<uint8_t>);
template void EmbreePeer::TraceLines(const PointColumns&, const PointColumns&, Form,
                                     std::span<float>);

void EmbreePeer::TraceMatrix(const PointColumns& observers, const PointColumns& targets, Form form,
                             std::span<uint8_t> blocked) {
  std::vector<uint32_t> rows(observers.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (form.sorted) {
    std::ranges::sort(rows, {},
                      [&](uint32_t i) { return MortonKey(observers.x[i], observers.y[i]); });
  }
  InParallel(threads_, rows.size(), 8, [&](size_t begin, size_t end) {
    for (const uint32_t row : std::span(rows).subspan(begin, end - begin)) {
      const Vector3 eye = observers[row];
      const std::vector<uint32_t> order =
          form.sorted ? OrderByBearing(eye, targets) : std::vector<uint32_t>();
      const auto segment_at = [&](size_t i) {
        const size_t target = form.sorted ? order[i] : i;
        return MakeSegment(eye, targets[target], target);
      };
      Trace(scene_, form, 0, targets.size(), segment_at, blocked.subspan(row * targets.size()));
    }
  });
}

}  // namespace ridgeline::bench
