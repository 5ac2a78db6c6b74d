// A Frame says how a query's positions are read: in which CRS, and with heights from what.
//
//   SightQuery query{.from = eyes, .to = targets, .frame = Frame::Epsg(4326)};
#pragma once

#include <cstdint>
#include <memory>
#include <tuple>
#include <vector>

#include "geometry/points.h"

namespace ridgeline {

// Converts, in place, between a request's coordinates and the working frame with the terrain's
// datum. A finite point that has no image comes back finite and far from any terrain.
// Safe to call from many threads.
class PositionConverter {
 public:
  virtual ~PositionConverter() = default;

  virtual void ToWorking(Points& points) const = 0;
  virtual void FromWorking(Points& points) const = 0;
  // As FromWorking, for the heights alone.
  virtual void HeightsFromWorking(Points& points) const = 0;
  // At each point of the working frame: the request's north, in degrees clockwise from its own.
  virtual std::vector<double> NorthBearings(const Points& working) const = 0;
};

enum class HeightReference : uint8_t { kAboveGround, kAbsolute, kEllipsoid };

// By default, the first terrain file's CRS and heights above the ground.
struct Frame {
  enum class Crs : uint8_t { kSource, kWorking, kEpsg };
  static constexpr uint32_t kEarthCentredEpsg = 4978;

  // The metres that the engine itself works in.
  static Frame Working(HeightReference heights = HeightReference::kAbsolute) {
    return {Crs::kWorking, 0, heights};
  }
  static Frame Epsg(uint32_t code, HeightReference heights = HeightReference::kAboveGround) {
    return {Crs::kEpsg, code, heights};
  }

  bool is_earth_centred() const { return crs == Crs::kEpsg && epsg == kEarthCentredEpsg; }
  // Whether z counts from the ground under each point.
  bool above_ground() const {
    return heights == HeightReference::kAboveGround && !is_earth_centred();
  }
  std::tuple<Crs, uint32_t, HeightReference> key() const { return {crs, epsg, heights}; }

  // The rest need a frame that has been bound to a world, as a query's is before it runs.

  bool converts() const { return converter != nullptr; }

  Points ToWorking(const PointColumns& columns) const {
    Points points(columns);
    if (converts()) converter->ToWorking(points);
    return points;
  }

  void FromWorking(Points& points) const {
    if (converts()) converter->FromWorking(points);
  }

  // Only points [begin, end).
  template <typename Values>
  void FromWorking(BasicPoints<Values>& points, size_t begin, size_t end) const {
    if (!converts()) return;
    Points part(points.view().Slice(begin, end));
    converter->FromWorking(part);
    points.Write(begin, part);
  }

  void HeightsFromWorking(Points& points) const {
    if (converts()) converter->HeightsFromWorking(points);
  }

  std::vector<double> NorthBearings(const Points& working) const {
    return converts() ? converter->NorthBearings(working) : std::vector<double>(working.size());
  }

  Crs crs = Crs::kSource;
  uint32_t epsg = 0;
  HeightReference heights = HeightReference::kAboveGround;
  // Binding sets it, unless positions are in the working frame and the terrain's datum already.
  std::shared_ptr<const PositionConverter> converter;
};

}  // namespace ridgeline
