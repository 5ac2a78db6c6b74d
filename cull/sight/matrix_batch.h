// A MatrixBatch is what a culler is given to judge every pair of some observers and targets. A
// device then receives only the points, and returns two bits a pair.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "geometry/vector3.h"
#include "terrain/features/feature_class.h"
#include "terrain/sight_line.h"

namespace ridgeline {

class World;

// All of a SightBatch's line that depends on one end alone, as matrix_cull.comp reads it.
struct MatrixEnd {
  // For a point of the working frame with an absolute height.
  static MatrixEnd For(const World& world, const Vector3& point);

  Vector3 point() const { return {x, y, z}; }

  double x = 0, y = 0;
  double u = 0, v = 0;
  std::array<int32_t, 2> grid_units{};  // all zeros if its lines are not to be culled
  std::array<int32_t, 2> edge_units{};
  double z = NAN;
  float level = 0;
};

// Its pairs are numbered in words: each observer has a row of them, and each word 32 targets.
struct SightMatrix {
  static constexpr size_t kWordBits = 32;

  // Whether cullers can take a matrix of that world. Its sight must not be sampled.
  static bool Suits(const World& world);
  static size_t WordsFor(size_t targets) { return (targets + kWordBits - 1) / kWordBits; }

  SightMatrix(size_t observer_count, size_t target_count)
      : observers(observer_count), targets(WordsFor(target_count) * kWordBits) {}

  size_t row_words() const { return targets.size() / kWordBits; }
  size_t words() const { return observers.size() * row_words(); }
  const MatrixEnd& ObserverOf(size_t word) const { return observers[word / row_words()]; }
  const MatrixEnd* TargetsOf(size_t word) const { return &targets[word % row_words() * kWordBits]; }

  std::vector<MatrixEnd> observers;
  std::vector<MatrixEnd> targets;  // in whole words
  Curvature curvature;
  ClassMask classes = 0;
  double max_range_m = HUGE_VAL;
};

struct MatrixBatch {
  // Words [first, first + count).
  struct Part {
    const SightMatrix* matrix;
    size_t first;
    size_t count;
  };
  // A pair that has neither bit is undecided.
  struct Verdicts {
    uint32_t hidden = 0;  // blocked, with an end that is buried, or out of range
    uint32_t clear = 0;
  };

  size_t size() const {
    size_t words = 0;
    for (const Part& part : parts) words += part.count;
    return words;
  }
  void ForgetVerdicts() { verdicts.assign(size(), {}); }

  std::vector<Part> parts;
  std::vector<Verdicts> verdicts;  // for each word of each part
};

}  // namespace ridgeline
