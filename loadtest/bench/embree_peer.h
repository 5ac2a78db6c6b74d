// EmbreePeer: the same ground and buildings as robust Embree triangle meshes of the highest build
// quality, with a flat earth.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "terrain/frames/frame.h"
#include "terrain/world.h"

struct RTCDeviceTy;
struct RTCSceneTy;

namespace ridgeline::bench {

class EmbreePeer {
 public:
  enum class Call : uint8_t { kSingle, kPacket, kStream };
  // Lines are sorted along a Morton curve. A matrix's rays are always grouped by observer; sorting
  // then orders the observers so, and each one's targets by bearing.
  struct Form {
    Call call;
    bool sorted;
    bool coherent;  // Embree's flag, which chooses another traversal for packets and streams

    std::string Name() const;
  };
  // All that this version has.
  static std::vector<Form> Forms();

  // As a grid the ground takes least memory, and is slower to trace.
  EmbreePeer(const World& world, int threads, bool as_grid = false);
  EmbreePeer(const EmbreePeer&) = delete;
  EmbreePeer& operator=(const EmbreePeer&) = delete;
  ~EmbreePeer();

  static std::string Version();
  int64_t bytes() const { return bytes_; }
  double build_seconds() const { return build_seconds_; }

  // An answer is a uint8_t, which is 1 if the line is blocked; or a float, which is the fraction of
  // it at its first hit, and 1 with none.
  template <typename Answer>
  void TraceLines(const PointColumns& from, const PointColumns& to, Form form,
                  std::span<Answer> answers);
  // In row-major order.
  void TraceMatrix(const PointColumns& observers, const PointColumns& targets, Form form,
                   std::span<uint8_t> blocked);

  // A segment in floats, relative to the middle of the terrain.
  struct Segment {
    std::array<float, 3> start;
    std::array<float, 3> step;
    uint32_t index;
  };

 private:
  void AddGround(bool as_grid);
  void AddBuildings(const World& world);
  Segment MakeSegment(const Vector3& from, const Vector3& to, size_t index) const;
  uint32_t MortonKey(double x, double y) const;
  void SortLines(const PointColumns& from, const PointColumns& to);

  const Ground& ground_;
  const int threads_;
  const Vector3 origin_;
  Aabb sorted_area_;  // that the Morton curve fills
  std::atomic<int64_t> bytes_ = 0;
  double build_seconds_ = 0;
  RTCDeviceTy* device_ = nullptr;
  RTCSceneTy* scene_ = nullptr;
  // Scratch for sorting. Only its pages are kept from one call to the next.
  std::vector<uint16_t> keys_;
  std::vector<Segment> sorted_;
};

}  // namespace ridgeline::bench
