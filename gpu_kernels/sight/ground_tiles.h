// GroundTiles: the sheets' bound maps on the device, in square tiles. A tile's posts and its two
// sizes of window are the same layer of three array textures.
//
// If not all fit, or the ground is paged, tiles are uploaded as lines first come over them, until
// there is no room. The kernel takes an absent tile for unknown ground.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "cull/sight/matrix_batch.h"
#include "cull/sight/sight_batch.h"
#include "gpu_kernels/gl/gl_objects.h"
#include "terrain/world.h"

namespace ridgeline {

class GroundTiles {
 public:
  // `world` must outlive it.
  void Load(const World& world, size_t max_bytes, int max_texture_side);
  // So that no batch waits long enough for the GPU to seem hung, each may upload only so much.
  void BeginBatch();
  // Under the lines' ends, which in any real batch leaves few gaps between them.
  void UploadUnder(const SightBatch& batch);
  void UploadUnder(std::span<const MatrixEnd> ends);

  // Whether each tile's layer is its number, so that the table need not be read.
  bool is_whole() const { return is_whole_; }
  // A tile's side, in posts, is 2 to this power.
  int tile_bits() const { return tile_bits_; }
  // A sheet's tiles are numbered row by row.
  struct Numbering {
    int first;
    int across;
  };
  Numbering NumberingOf(int sheet) const { return numberings_[sheet]; }

 private:
  int NumberTiles();
  void Upload(int sheet, int column, int row);
  void UploadAt(int sheet, int64_t u_units, int64_t v_units);

  const World* world_ = nullptr;
  int tile_bits_ = 0;
  int layers_ = 0;
  int used_layers_ = 0;
  int allowed_layers_ = 0;
  bool is_whole_ = false;
  std::vector<Numbering> numberings_;
  std::vector<bool> is_uploaded_;
  std::array<GlTexture, 3> maps_;  // by texture unit
  GlTexture table_;                // each tile's layer, plus one
};

}  // namespace ridgeline
