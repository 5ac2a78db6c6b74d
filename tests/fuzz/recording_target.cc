// The input is a list of entries. Random bytes would never get past a checksum, so they are framed
// properly, and only the end of the file is raw.
#include <sys/mman.h>
#include <unistd.h>

#include <set>

#include "absl/cleanup/cleanup.h"
#include "clients/cli/failure.h"
#include "loadtest/replay/script.h"
#include "tests/fuzz/targets.h"

namespace ridgeline::fuzz {
namespace {

recording::Entry NextEntry(Choices& choices) {
  recording::Entry entry;
  const int kind = choices.Next() % 8;
  entry.set_time_s(kind == 7 ? choices.Next<double>() : choices.Next());
  if (kind < 5) {
    recording::SceneStep& step = *entry.mutable_step();
    step.set_kind(static_cast<recording::SceneStep::Kind>(kind));
    step.set_run(choices.Next() % 3);
    step.set_edit_number(choices.Next() % 4);
  } else {
    entry.mutable_call()->set_run(choices.Next() % 3);
    entry.mutable_call()->set_edit_number(choices.Next() % 4);
  }
  return entry;
}

void CheckScript(const load::Script& script) {
  std::set<uint64_t> offsets;
  for (const load::SceneScript& scene : script.scenes()) {
    Expect(scene.front().is_step, "a call comes before its scene");
    for (const load::Cue& cue : scene) {
      Expect(script.Read(cue).has_step() == cue.is_step, "a cue is of another entry");
      Expect(offsets.insert(cue.offset).second, "an entry is played twice");
    }
  }
}

}  // namespace

void Recording(std::string_view input) {
  Choices choices(input);
  std::string file(recording::kSignature);
  for (int left = choices.Next() % 32; left > 0; --left)
    recording::AppendFramed(NextEntry(choices), file);
  file += choices.Text(input.size());
  const int memory = memfd_create("recording", 0);
  const absl::Cleanup closer = [memory] { close(memory); };
  Expect(write(memory, file.data(), file.size()) == std::ssize(file), "the file cannot be written");
  try {
    CheckScript(load::Script(absl::StrCat("/proc/self/fd/", memory), ""));
  } catch (const cli::Failure& refusal) {
    Expect(std::string_view(refusal.what()).ends_with("holds no calls"), refusal.what());
  }
}

}  // namespace ridgeline::fuzz
