#include "server/console/methods.h"

#include <google/protobuf/util/json_util.h>

#include <array>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "server/console/console_call.h"
#include "server/console/places.h"
#include "server/console/scene_view.h"

namespace ridgeline {
namespace {

// A reply is built whole, for a screen, so it is kept to about a screen's worth.
constexpr size_t kMaxCells = size_t{1} << 21;
// As JSON, a number takes about this many times its bytes on the wire, with its copies.
constexpr size_t kJsonGrowth = 8;
// So that drawing the map does not pass for a simulator's calls.
constexpr const char* kMapLabel = "ConsoleMap";

template <typename Request>
absl::StatusOr<Request> Parse(const std::string& json) {
  Request request;
  const auto parsed = google::protobuf::util::JsonStringToMessage(json, &request);
  if (parsed.ok()) return request;
  return absl::InvalidArgumentError("the request is not valid: " + std::string(parsed.message()));
}

absl::StatusOr<std::string> Print(ConsoleCall& call, const google::protobuf::Message& reply) {
  RETURN_IF_ERROR(call.Hold(kJsonGrowth * reply.ByteSizeLong()));
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  std::string json;
  const auto printed = google::protobuf::util::MessageToJsonString(reply, &json, options);
  if (printed.ok()) return json;
  return absl::InternalError(std::string(printed.message()));
}

template <typename Request, typename Response>
absl::StatusOr<std::string> Unary(ConsoleCall& call, const std::string& json) {
  ASSIGN_OR_RETURN(const Request request, Parse<Request>(json));
  RETURN_IF_ERROR(call.Admit(request.ByteSizeLong()));
  ASSIGN_OR_RETURN(const Response response, call.Ask<Response>(request));
  return Print(call, response);
}

// A list of its tiles.
absl::StatusOr<std::string> Viewshed(ConsoleCall& call, const std::string& json) {
  ASSIGN_OR_RETURN(const auto request, Parse<v1::StreamViewshedRequest>(json));
  RETURN_IF_ERROR(call.Admit(request.ByteSizeLong()));
  ASSIGN_OR_RETURN(const auto plan, call.Plan<v1::StreamViewshedResponse>(request));
  if (plan.queries > kMaxCells) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the console draws viewsheds of up to ", kMaxCells, " cells"));
  }
  std::string tiles = "[";
  for (size_t tile = 0; tile < plan.count; ++tile) {
    ASSIGN_OR_RETURN(const auto reply, call.Ask(plan, tile));
    ASSIGN_OR_RETURN(const std::string printed, Print(call, reply));
    absl::StrAppend(&tiles, tile == 0 ? "" : ",", printed);
  }
  return tiles + "]";
}

// The whole answer, less what `trim` takes from each part.
template <typename Request, typename Response, void (*trim)(Response&)>
absl::StatusOr<std::string> Merged(ConsoleCall& call, const std::string& json) {
  ASSIGN_OR_RETURN(const Request request, Parse<Request>(json));
  RETURN_IF_ERROR(call.Admit(request.ByteSizeLong()));
  ASSIGN_OR_RETURN(const auto plan, call.Plan<Response>(request));
  Response whole;
  for (size_t part = 0; part < plan.count; ++part) {
    ASSIGN_OR_RETURN(Response reply, call.Ask(plan, part));
    trim(reply);
    RETURN_IF_ERROR(call.Hold(reply.ByteSizeLong()));
    whole.MergeFrom(reply);
  }
  return Print(call, whole);
}
void KeepBands(v1::StreamReachResponse& reply) { reply.clear_times_s(); }
// Bytes do not merge end to end, so a cell whose status is known counts one more than its
// observers.
void KeepCounts(v1::StreamCoverageResponse& reply) {
  for (int cell = 0; cell < reply.counts_size(); ++cell) {
    const auto status = static_cast<v1::SightStatus>(reply.statuses()[cell]);
    const bool is_known = status == v1::SIGHT_STATUS_VISIBLE ||
                          status == v1::SIGHT_STATUS_BLOCKED || status == v1::SIGHT_STATUS_OBSCURED;
    reply.set_counts(cell, is_known ? reply.counts(cell) + 1 : 0);
  }
  reply.clear_statuses();
}

// The ground's heights on a grid of the working frame, row by row, as 32-bit floats. As JSON, the
// points and their heights would take far longer to read than to find.
absl::StatusOr<std::string> Relief(ConsoleCall& call, const std::string& json) {
  const auto grid = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  const auto number = [&grid](const char* key) {
    return grid.contains(key) && grid[key].is_number() ? grid[key].get<double>() : NAN;
  };
  const auto [west, north, step_x, step_y, columns, rows] =
      std::array{number("west"),  number("north"),   number("stepX"),
                 number("stepY"), number("columns"), number("rows")};
  if (!std::isfinite(west + north + step_x + step_y) ||
      !(columns >= 1 && rows >= 1 && columns * rows <= kMaxCells)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a relief needs west, north, stepX, stepY, and columns and rows of up to ",
                     kMaxCells, " cells"));
  }
  RETURN_IF_ERROR(call.Admit(2 * sizeof(double) * static_cast<size_t>(columns * rows)));
  v1::GetElevationRequest request;
  request.mutable_frame()->set_working(true);
  for (int row = 0; row < static_cast<int>(rows); ++row) {
    for (int column = 0; column < static_cast<int>(columns); ++column) {
      request.mutable_points()->add_x(west + column * step_x);
      request.mutable_points()->add_y(north - row * step_y);
    }
  }
  ASSIGN_OR_RETURN(const auto reply, call.Ask<v1::GetElevationResponse>(request));
  const std::vector<float> heights(reply.elevations_m().begin(), reply.elevations_m().end());
  return std::string(reinterpret_cast<const char*>(heights.data()), heights.size() * sizeof(float));
}

constexpr std::array<ConsoleMethod, 12> kMethods{{
    {"GetInfo", kMapLabel, Unary<v1::GetInfoRequest, v1::GetInfoResponse>},
    {"GetRelief", kMapLabel, Relief},
    {"ListFeatures", kMapLabel, Unary<v1::ListFeaturesRequest, v1::ListFeaturesResponse>},
    {"ConvertPoints", kMapLabel, Unary<v1::ConvertPointsRequest, v1::ConvertPointsResponse>},
    {"FindPlaces", kMapLabel, FindPlaces},
    {"GetScene", kMapLabel, DescribeScene},
    {"CheckSight", "CheckSight", Unary<v1::CheckSightRequest, v1::CheckSightResponse>},
    {"GetProfile", "GetProfile", Unary<v1::GetProfileRequest, v1::GetProfileResponse>},
    {"StreamViewshed", "StreamViewshed", Viewshed},
    {"StreamCoverage", "StreamCoverage",
     Merged<v1::StreamCoverageRequest, v1::StreamCoverageResponse, KeepCounts>},
    {"StreamReach", "StreamReach",
     Merged<v1::StreamReachRequest, v1::StreamReachResponse, KeepBands>},
    {"PlanRoutes", "PlanRoutes", Unary<v1::PlanRoutesRequest, v1::PlanRoutesResponse>},
}};

}  // namespace

std::span<const ConsoleMethod> ConsoleMethods() { return kMethods; }

}  // namespace ridgeline
