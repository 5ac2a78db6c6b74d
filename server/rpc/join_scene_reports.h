// Turns a scene's reports into JoinScene's responses.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "engine/scene/questions.h"
#include "ridgeline/v1/scenes.pb.h"

namespace ridgeline {

enum class ReportKind : uint8_t { kTick, kSnapshot };

// In as many messages as keep its answers under gRPC's usual 4 MiB. `take` gets each in turn.
using TakeMessage = absl::FunctionRef<void(v1::SceneResponse&)>;
void WriteReport(const scene::Report& report, ReportKind kind, TakeMessage take);
void WritePoses(const scene::EntityPoses& poses, TakeMessage take);

}  // namespace ridgeline
