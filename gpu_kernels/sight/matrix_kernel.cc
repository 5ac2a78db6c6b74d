#include "gpu_kernels/sight/matrix_kernel.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "base/status_macros.h"
#include "gpu_kernels/sight/matrix_cull.comp.h"

namespace ridgeline {
namespace {

// These mirror matrix_cull.comp.
constexpr size_t kWordsPerGroup = 2;
static_assert(sizeof(MatrixEnd) == 64 && sizeof(MatrixBatch::Verdicts) == 8 &&
              PolynomialMap::kMaxDegree == 10);

// However the device rounds, a pair that it finds out of range is so.
constexpr double kRangeSlack = 1.0001;
constexpr double kFarthestRangeM = 1e15;

// Its observers; its targets from those of its first word; and those that it comes to on the next
// row.
std::array<std::span<const MatrixEnd>, 3> EndsOf(const MatrixBatch::Part& part) {
  const SightMatrix& matrix = *part.matrix;
  const std::span targets(matrix.targets);
  const size_t count = std::min(part.count * SightMatrix::kWordBits, targets.size());
  const std::span rest = targets.subspan(matrix.TargetsOf(part.first) - targets.data());
  const size_t on_first_row = std::min(count, rest.size());
  return {{{&matrix.ObserverOf(part.first), &matrix.ObserverOf(part.first + part.count - 1) + 1},
           rest.first(on_first_row),
           targets.first(count - on_first_row)}};
}

size_t BytesOfEnds(const MatrixBatch& batch) {
  size_t bytes = 0;
  for (const MatrixBatch::Part& part : batch.parts) {
    for (const std::span ends : EndsOf(part)) bytes += ends.size_bytes();
  }
  return bytes;
}

size_t BytesOfVerdicts(const MatrixBatch& batch) {
  return batch.size() * sizeof(MatrixBatch::Verdicts);
}

}  // namespace

absl::Status MatrixKernel::Load(SightMaps& maps) {
  maps_ = &maps;
  ASSIGN_OR_RETURN(program_, maps.BuildProgram("matrix_cull.comp", kMatrixCullSource));
  const Sheet& sheet = maps.world().ground().sheets()[0];
  const SheetMap& map = sheet.map();
  if (map.is_aligned()) return absl::OkStatus();
  const PolynomialMap& fit = map.polynomials()->to_grid;
  glUniform2dv(Uniform(program_, "fit"), (fit.degree + 1) * (fit.degree + 2) / 2,
               fit.coefficients[0].data());
  glUniform1i(Uniform(program_, "fit_degree"), fit.degree);
  glUniform2dv(Uniform(program_, "fit_centre"), 1, fit.centre.data());
  glUniform2dv(Uniform(program_, "fit_per_half"), 1, fit.per_half.data());
  glUniform2d(Uniform(program_, "far_corner"), map.edges().east, map.edges().south);
  glUniform1d(Uniform(program_, "twist_per_m2_cell"), map.twist_per_m3() * map.widest_cell_m());
  glUniform1d(Uniform(program_, "rim_cells"), map.rim_cells());
  glUniform1d(Uniform(program_, "steepest_step"), sheet.bounds().steepest_step());
  return absl::OkStatus();
}

void MatrixKernel::Pack(const MatrixBatch& batch, Buffers& buffers) {
  if (batch.parts.empty() || buffers.ends.bytes().size() < BytesOfEnds(batch) ||
      buffers.verdicts.bytes().size() < BytesOfVerdicts(batch))
    return;
  auto next = buffers.ends.bytes().begin();
  for (const MatrixBatch::Part& part : batch.parts) {
    for (const std::span ends : EndsOf(part))
      next = std::ranges::copy(std::as_bytes(ends), next).out;
  }
  std::memset(buffers.verdicts.bytes().data(), 0, BytesOfVerdicts(batch));
  buffers.is_packed = true;
}

absl::Status MatrixKernel::Dispatch(const MatrixBatch& batch, Buffers& buffers) {
  const size_t bytes = BytesOfEnds(batch);
  if (!buffers.is_packed) {
    RETURN_IF_ERROR(buffers.ends.Reserve(bytes));
    RETURN_IF_ERROR(buffers.verdicts.Reserve(BytesOfVerdicts(batch)));
    Pack(batch, buffers);
  }
  RETURN_IF_ERROR(buffers.ends_on_device.Reserve(bytes));
  buffers.ends.CopyTo(buffers.ends_on_device, bytes);
  buffers.ends_on_device.BindStorage(0);
  buffers.verdicts.BindStorage(1);
  glUseProgram(program_.get());
  const double levels_per_m = maps_->world().ground().sheets()[0].bounds().levels_per_m();
  size_t first_end = 0;
  size_t first_verdict = 0;
  for (const MatrixBatch::Part& part : batch.parts) {
    const SightMatrix& matrix = *part.matrix;
    const std::array ends = EndsOf(part);
    glUniform1ui(Uniform(program_, "first_observer"), first_end);
    glUniform1ui(Uniform(program_, "first_target"), first_end + ends[0].size());
    glUniform1ui(Uniform(program_, "first_verdict"), first_verdict);
    glUniform1ui(Uniform(program_, "word_count"), part.count);
    glUniform1ui(Uniform(program_, "row_words"), matrix.row_words());
    glUniform1ui(Uniform(program_, "words_skipped"), part.first % matrix.row_words());
    glUniform1i(Uniform(program_, "options"), matrix.classes & SightBatch::kClassBits);
    glUniform1d(Uniform(program_, "sag_per_m2"), matrix.curvature.Sag(1) * levels_per_m);
    const double range_m = std::min(matrix.max_range_m * kRangeSlack, kFarthestRangeM);
    glUniform1d(Uniform(program_, "range_m2"), range_m * range_m);
    for (const std::span some : ends) {
      maps_->tiles().UploadUnder(some);
      first_end += some.size();
    }
    glDispatchCompute((part.count + kWordsPerGroup - 1) / kWordsPerGroup, 1, 1);
    first_verdict += part.count;
  }
  return absl::OkStatus();
}

void MatrixKernel::Unpack(Buffers& buffers, MatrixBatch& batch) {
  buffers.is_packed = false;
  const auto* first =
      reinterpret_cast<const MatrixBatch::Verdicts*>(buffers.verdicts.bytes().data());
  batch.verdicts.assign(first, first + batch.size());
}

}  // namespace ridgeline
