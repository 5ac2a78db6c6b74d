#include "gpu_kernels/gpu_culler.h"

#include <epoxy/gl.h>

#include <thread>

#include "gpu_kernels/gl/egl_context.h"
#include "loadtest/gpu_check/cull_audit.h"
#include "tests/support/worlds.h"

namespace ridgeline {
namespace {

using absl::StatusCode;

const std::vector<GpuDevice> kMixedDevices{{"/dev/dri/card0", false, "it cannot be opened"},
                                           {"llvmpipe", true, ""},
                                           {"Some Card", false, ""}};

TEST(DeviceChoice, PrefersUsableHardwareAndThenSoftware) {
  EXPECT_EQ(Must(ChooseDevice(kMixedDevices, std::nullopt)), 2);
  EXPECT_EQ(Must(ChooseDevice(std::span(kMixedDevices).first(2), std::nullopt)), 1);
  EXPECT_EQ(Must(ChooseDevice(kMixedDevices, 1)), 1);
}

TEST(DeviceChoice, ListsTheDevicesWhenTheOneRequestedWillNotDo) {
  for (const int requested : {7, 0, -1}) {
    EXPECT_THAT(ChooseDevice(kMixedDevices, requested).status(),
                IsError(StatusCode::kNotFound,
                        "[0: /dev/dri/card0, unusable: it cannot be opened] [1: llvmpipe, software "
                        "rendering] [2: Some Card]"));
  }
}

TEST(DeviceChoice, SaysWhatToCheckWhenThereIsNone) {
  EXPECT_THAT(ChooseDevice({}, std::nullopt).status(),
              IsError(StatusCode::kNotFound, "egl_vendor.d"));
}

TEST(EglContext, ReportsTheDriversComplaint) {
  const auto context = Must(EglContext::Open(std::nullopt, /*debug=*/true));
  EXPECT_TRUE(context->Check("idling").ok());
  glUseProgram(12345);
  EXPECT_THAT(context->Check("misbehaving"),
              IsError(StatusCode::kInternal, "while misbehaving: GL error 0x501"));
  EXPECT_TRUE(context->Check("idling").ok());
}

class GpuCullerTest : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Culler>> Make(int max_texture_side = 1 << 20) const {
    return MakeGpuCuller(*world_, CullMargin::For(*world_),
                         {.debug = true, .max_texture_side = max_texture_side});
  }
  CullBatch Batch(size_t lines, uint64_t seed) const {
    const LineSample sample = SampleLines(*world_, kAirLines, lines, seed);
    CullBatch batch;
    AppendLines(*world_, {sample.from.view(), sample.to.view(), false}, batch.lines);
    return batch;
  }
  std::vector<Verdict> Verdicts(CullBatch batch, int max_texture_side = 1 << 20) const {
    EXPECT_TRUE(Must(Make(max_texture_side))->Cull(batch).ok());
    return batch.lines.verdicts;
  }

  std::shared_ptr<const World> world_ = Hills();
};

TEST_F(GpuCullerTest, SmallTilesGiveTheSameVerdicts) {
  const CullBatch batch = Batch(5000, 1);
  EXPECT_EQ(Verdicts(batch, 16), Verdicts(batch));
  EXPECT_THAT(Verdicts(batch, 16), testing::IsSupersetOf({Verdict::kClear, Verdict::kBlocked}));
}

TEST_F(GpuCullerTest, HoldsTheGroundThatFitsAndLeavesTheRestUndecided) {
  const LineSample sample = SampleLines(*world_, {"", 2, 2, 300}, 5'000, 1);
  const auto audit = [&](size_t bytes) {
    const auto culler = Must(MakeGpuCuller(*world_, CullMargin::For(*world_),
                                           {.ground_bytes = bytes, .max_texture_side = 64}));
    return Must(AuditCuller(*culler, *world_, {sample.from.view(), sample.to.view(), false}));
  };
  const CullAudit part = audit(50'000);
  EXPECT_EQ(part.wrong, 0);
  EXPECT_GT(part.settled, 200);
  EXPECT_LT(part.settled, audit(1'000'000).settled - 1'000);
}

TEST_F(GpuCullerTest, BatchesInFlightKeepTheirOwnVerdictsAsBuffersGrow) {
  std::vector<CullBatch> samples;
  std::vector<std::vector<Verdict>> expected;
  for (const size_t lines : {100, 3000, 900, 1, 65}) {
    samples.push_back(Batch(lines, lines));
    expected.push_back(Verdicts(samples.back()));
  }
  const auto culler = Must(Make());
  for (size_t round = 0; round < 3; ++round) {
    std::vector<CullBatch> batches(Culler::kMaxInFlight);
    for (size_t i = 0; i < batches.size(); ++i) batches[i] = samples[(round + i) % samples.size()];
    for (CullBatch& batch : batches) std::thread([&] { culler->Pack(batch); }).join();
    for (CullBatch& batch : batches) ASSERT_TRUE(culler->Submit(batch).ok());
    EXPECT_THAT(culler->Submit(samples[0]), IsError(StatusCode::kFailedPrecondition, "collect"));
    for (CullBatch& batch : batches) ASSERT_TRUE(culler->Collect(batch).ok());
    for (size_t i = batches.size(); i-- > 0;) {
      std::thread([&] { culler->Unpack(batches[i]); }).join();
      EXPECT_EQ(batches[i].lines.verdicts, expected[(round + i) % samples.size()]);
    }
  }
}

TEST(GpuCuller, LeavesALineThatWouldHoldUpTheDeviceUndecided) {
  // In a trench, where no window shows it to be clear.
  Grid<float> heights(12'000, 5);
  for (int column = 0; column < heights.columns(); ++column) heights(column, 0) = 50;
  const World world(Ground({0, 5, 1, 1}, heights));
  const Points from = PointsOf({{1.5, 2.2, 10}, {1.5, 2.2, 10}});
  const Points to = PointsOf({{4'000, 2.3, 10}, {11'000, 2.3, 10}});
  CullBatch batch;
  AppendLines(world, {from.view(), to.view(), false, Curvature::FlatEarth()}, batch.lines);
  ASSERT_TRUE(Must(MakeGpuCuller(world, CullMargin::For(world)))->Cull(batch).ok());
  EXPECT_EQ(batch.lines.verdicts[0], Verdict::kClear);
  EXPECT_EQ(batch.lines.verdicts[1], Verdict::kUndecided);
}

TEST_F(GpuCullerTest, TheSelfCheckNoticesAMissingMargin) {
  const LineSample grazing =
      GrazingLines(*world_, SampleLines(*world_, kGroundLines, 3000, 1), Curvature(), 1);
  const LineColumns lines{grazing.from.view(), grazing.to.view(), false};
  EXPECT_EQ(Must(AuditCuller(*Must(Make()), *world_, lines)).wrong, 0);
  EXPECT_GT(
      Must(AuditCuller(*Must(MakeGpuCuller(*world_, {.sheets = {{}}})), *world_, lines)).wrong, 0);
}

}  // namespace
}  // namespace ridgeline
