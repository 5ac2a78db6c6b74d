#include "gpu_kernels/sight/ground_tiles.h"

#include <algorithm>
#include <bit>

namespace ridgeline {
namespace {

// These mirror line_cull.glsl.
constexpr GLuint kTileTableUnit = 9;
constexpr int kTileTableWidth = 1024;

// Small tiles waste little along a sheet's edges; they grow only if there would be too many.
constexpr int kPreferredTileSide = 256;
constexpr std::array kStrideBits{0, BoundMaps::kFineStrideBits, BoundMaps::kCoarseStrideBits};
constexpr size_t kMaxUploadBytesPerBatch = size_t{16} << 20;

size_t BytesOfTile(int bits) {
  return (sizeof(uint16_t) << 2 * bits) + (sizeof(LevelRange) << 2 * (bits - kStrideBits[1])) +
         (sizeof(LevelRange) << 2 * (bits - kStrideBits[2]));
}

GlTexture MakeIntegerTexture(GLenum target, GLuint unit) {
  GLuint name = 0;
  glCreateTextures(target, 1, &name);
  // With the default linear filters an integer texture is incomplete, and reads as zero.
  glTextureParameteri(name, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTextureParameteri(name, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  glBindTextureUnit(unit, name);
  return GlTexture(name);
}

template <typename T>
void UploadSquare(const PagedGrid<T>& map, int side, int column, int row, const GlTexture& texture,
                  int layer) {
  const int width = std::min(side, map.columns() - column * side);
  const int height = std::min(side, map.rows() - row * side);
  std::vector<T> values(static_cast<size_t>(width) * height);
  for (int y = 0; y < height; ++y) {
    map.Copy(
        (static_cast<size_t>(row) * side + y) * map.columns() + static_cast<size_t>(column) * side,
        std::span(values).subspan(static_cast<size_t>(y) * width, width));
  }
  glTextureSubImage3D(texture.get(), 0, 0, 0, layer, width, height, 1,
                      sizeof(T) == sizeof(uint16_t) ? GL_RED_INTEGER : GL_RG_INTEGER,
                      GL_UNSIGNED_SHORT, values.data());
}

}  // namespace

// Returns how many there are.
int GroundTiles::NumberTiles() {
  numberings_.clear();
  int tiles = 0;
  for (const Sheet& sheet : world_->ground().sheets()) {
    const PagedGrid<uint16_t>& posts = sheet.bounds().posts();
    numberings_.push_back({tiles, ((posts.columns() - 1) >> tile_bits_) + 1});
    tiles += numberings_.back().across * (((posts.rows() - 1) >> tile_bits_) + 1);
  }
  return tiles;
}

void GroundTiles::Load(const World& world, size_t max_bytes, int max_texture_side) {
  world_ = &world;
  GLint max_side = 0;
  GLint max_layers = 0;
  glGetIntegerv(GL_MAX_TEXTURE_SIZE, &max_side);
  glGetIntegerv(GL_MAX_ARRAY_TEXTURE_LAYERS, &max_layers);
  max_layers = std::min<GLint>(max_layers, UINT16_MAX);
  max_side = std::max(std::min(max_side, max_texture_side), 1 << kStrideBits[2]);
  tile_bits_ = std::bit_width<unsigned>(std::min(kPreferredTileSide, max_side)) - 1;
  while (NumberTiles() > max_layers && 2 << tile_bits_ <= max_side &&
         max_layers * BytesOfTile(tile_bits_) < max_bytes / 2)
    ++tile_bits_;
  const int tiles = NumberTiles();
  layers_ = static_cast<int>(
      std::clamp<size_t>(max_bytes / BytesOfTile(tile_bits_), 1, std::min(tiles, max_layers)));
  is_uploaded_.resize(tiles);

  glPixelStorei(GL_UNPACK_ALIGNMENT, sizeof(uint16_t));
  for (GLuint unit = 0; unit < maps_.size(); ++unit) {
    const int side = 1 << (tile_bits_ - kStrideBits[unit]);
    maps_[unit] = MakeIntegerTexture(GL_TEXTURE_2D_ARRAY, unit);
    glTextureStorage3D(maps_[unit].get(), 1, unit == 0 ? GL_R16UI : GL_RG16UI, side, side, layers_);
  }
  table_ = MakeIntegerTexture(GL_TEXTURE_2D, kTileTableUnit);
  glTextureStorage2D(table_.get(), 1, GL_R16UI, kTileTableWidth, tiles / kTileTableWidth + 1);
  glClearTexImage(table_.get(), 0, GL_RED_INTEGER, GL_UNSIGNED_SHORT, nullptr);

  is_whole_ = layers_ == tiles && !world.is_paged();
  for (int sheet = 0; is_whole_ && sheet < std::ssize(numberings_); ++sheet) {
    const auto [first, across] = numberings_[sheet];
    const int end = sheet + 1 < std::ssize(numberings_) ? numberings_[sheet + 1].first : tiles;
    for (int tile = 0; tile < end - first; ++tile) Upload(sheet, tile % across, tile / across);
  }
}

void GroundTiles::Upload(int sheet, int column, int row) {
  const int tile = numberings_[sheet].first + row * numberings_[sheet].across + column;
  if (is_uploaded_[tile] || used_layers_ == layers_) return;
  is_uploaded_[tile] = true;
  const BoundMaps& bounds = world_->ground().sheets()[sheet].bounds();
  const int layer = used_layers_++;
  UploadSquare(bounds.posts(), 1 << tile_bits_, column, row, maps_[0], layer);
  UploadSquare(bounds.fine().ranges, 1 << (tile_bits_ - kStrideBits[1]), column, row, maps_[1],
               layer);
  UploadSquare(bounds.coarse().ranges, 1 << (tile_bits_ - kStrideBits[2]), column, row, maps_[2],
               layer);
  // A command, and not a write to mapped memory, so that a batch in flight does not see it early.
  const auto entry = static_cast<uint16_t>(layer + 1);
  glTextureSubImage2D(table_.get(), 0, tile % kTileTableWidth, tile / kTileTableWidth, 1, 1,
                      GL_RED_INTEGER, GL_UNSIGNED_SHORT, &entry);
}

void GroundTiles::UploadAt(int sheet, int64_t u_units, int64_t v_units) {
  if (u_units == 0) return;  // It is withdrawn.
  const int bits = FractionBits(world_->ground().sheets()[sheet].bounds()) + tile_bits_;
  Upload(sheet, static_cast<int>(u_units >> bits), static_cast<int>(v_units >> bits));
}

void GroundTiles::BeginBatch() {
  const auto more = static_cast<int>(kMaxUploadBytesPerBatch / BytesOfTile(tile_bits_));
  allowed_layers_ = std::min(layers_, used_layers_ + 1 + more);
}

void GroundTiles::UploadUnder(const SightBatch& batch) {
  for (size_t i = 0; i < batch.size() && used_layers_ < allowed_layers_; ++i) {
    UploadAt(batch.sheet[i], batch.from_u[i], batch.from_v[i]);
    UploadAt(batch.sheet[i], batch.to_u[i], batch.to_v[i]);
  }
}

void GroundTiles::UploadUnder(std::span<const MatrixEnd> ends) {
  for (size_t i = 0; i < ends.size() && used_layers_ < allowed_layers_; ++i)
    UploadAt(0, ends[i].grid_units[0], ends[i].grid_units[1]);
}

}  // namespace ridgeline
