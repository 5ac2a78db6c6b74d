#include "gpu_kernels/gl/device_choice.h"

#include "absl/strings/str_cat.h"

namespace ridgeline {
namespace {

std::string List(std::span<const GpuDevice> devices) {
  if (devices.empty()) return "EGL lists no devices";
  std::string list = "the devices are";
  for (size_t i = 0; i < devices.size(); ++i) {
    absl::StrAppend(&list, " [", i, ": ", Describe(devices[i]), "]");
  }
  return list;
}

}  // namespace

std::string Describe(const GpuDevice& device) {
  return absl::StrCat(device.renderer, device.software ? ", software rendering" : "",
                      device.problem.empty() ? "" : ", unusable: ", device.problem);
}

absl::StatusOr<int> ChooseDevice(std::span<const GpuDevice> devices, std::optional<int> requested) {
  const int count = static_cast<int>(devices.size());
  if (requested.has_value()) {
    if (*requested >= 0 && *requested < count && devices[*requested].problem.empty()) {
      return *requested;
    }
    return absl::NotFoundError(
        absl::StrCat("there is no usable EGL device ", *requested, "; ", List(devices)));
  }
  for (const bool software : {false, true}) {
    for (int i = 0; i < count; ++i) {
      if (devices[i].problem.empty() && devices[i].software == software) return i;
    }
  }
  return absl::NotFoundError(absl::StrCat(
      "there is no usable EGL device; ", List(devices),
      ". Check that the driver's vendor file is in /usr/share/glvnd/egl_vendor.d, that this user "
      "may open /dev/dri/renderD* or /dev/nvidia*, and in a container that "
      "NVIDIA_DRIVER_CAPABILITIES includes compute,graphics,utility"));
}

}  // namespace ridgeline
