#include "terrain/io/gdal_support.h"

#include <cpl_error.h>
#include <gdal.h>
#include <ogr_srs_api.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace ridgeline {
namespace {

// Some drivers warn once for every row.
constexpr size_t kMaxWarnings = 3;

}  // namespace

GdalMessages::GdalMessages() {
  CPLPushErrorHandlerEx(
      [](CPLErr level, CPLErrorNum /*number*/, const char* text) {
        auto& self = *static_cast<GdalMessages*>(CPLGetErrorHandlerUserData());
        std::string line = absl::StrReplaceAll(text, {{"\n", " "}});
        absl::RemoveExtraAsciiWhitespace(&line);
        if (level >= CE_Failure && self.error_.empty()) self.error_ = line;
        if (level == CE_Warning && self.warnings_.size() < kMaxWarnings)
          self.warnings_.push_back(line);
      },
      this);
}

GdalMessages::~GdalMessages() { CPLPopErrorHandler(); }

GdalSetup::GdalSetup() {
  static std::once_flag registered;
  std::call_once(registered, GDALAllRegister);
}

absl::StatusOr<OGRSpatialReference> ParseCrs(const std::string& definition) {
  const GdalMessages quiet;
  const bool is_code = !definition.empty() && std::ranges::all_of(definition, absl::ascii_isdigit);
  OGRSpatialReference crs;
  if (crs.SetFromUserInput(absl::StrCat(is_code ? "EPSG:" : "", definition).c_str(),
                           OGRSpatialReference::SET_FROM_USER_INPUT_LIMITATIONS_get()) !=
      OGRERR_NONE) {
    return absl::InvalidArgumentError(
        absl::StrCat(definition, " is not a known coordinate system"));
  }
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

std::string ToWkt(const OGRSpatialReference& crs) {
  if (crs.IsEmpty()) return "";
  const std::array<const char*, 3> options{"FORMAT=WKT2_2019", "MULTILINE=NO", nullptr};
  char* text = nullptr;
  crs.exportToWkt(&text, options.data());
  std::string wkt = text == nullptr ? "" : text;
  CPLFree(text);
  return wkt;
}

std::string NameOf(const OGRSpatialReference& crs) {
  if (crs.IsEmpty()) return "local metres";
  std::string name = crs.GetName() == nullptr ? "unknown" : crs.GetName();
  if (name != "unknown" && name != "unnamed") return name;
  const char* method = crs.GetAttrValue("PROJECTION");
  return method == nullptr ? "unnamed CRS" : "unnamed " + absl::StrReplaceAll(method, {{"_", " "}});
}

absl::StatusOr<Transform> MakeTransform(const OGRSpatialReference& from,
                                        const OGRSpatialReference& to, bool exact) {
  // With PROJ_NETWORK=ON in the environment, a client's EPSG code could start a download.
  static std::once_flag offline;
  std::call_once(offline, OSRSetPROJEnableNetwork, FALSE);
  const GdalMessages quiet;
  OGRCoordinateTransformationOptions options;
  options.SetBallparkAllowed(!exact);
  Transform transform(OGRCreateCoordinateTransformation(&from, &to, options));
  if (transform == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("PROJ has no way to convert from ", NameOf(from), " to ", NameOf(to)));
  }
  return transform;
}

void Apply(OGRCoordinateTransformation& transform, std::span<double> x, std::span<double> y,
           std::span<double> z) {
  const GdalMessages quiet;
  std::vector<int> converted(x.size());
  transform.Transform(static_cast<int>(x.size()), x.data(), y.data(),
                      z.empty() ? nullptr : z.data(), converted.data());
  for (size_t i = 0; i < x.size(); ++i) {
    if (converted[i] != 0 && std::isfinite(x[i]) && std::isfinite(y[i])) continue;
    x[i] = y[i] = NAN;
    if (!z.empty()) z[i] = NAN;
  }
}

}  // namespace ridgeline
