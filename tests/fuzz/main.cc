// libFuzzer's way in. RIDGELINE_FUZZ names the target.
#include <cstdlib>

#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  static const auto target = [] {
    const char* name = std::getenv("RIDGELINE_FUZZ");
    return ridgeline::fuzz::Targets().at(name == nullptr ? "" : name);
  }();
  target({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
