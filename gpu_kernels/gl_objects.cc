#include "gpu_kernels/gl_objects.h"

#include <array>

#include "absl/strings/str_cat.h"

namespace ridgeline {

absl::StatusOr<GlProgram> BuildComputeProgram(const char* name, const char* source) {
  std::array<char, 4096> log{};
  GLint succeeded = GL_FALSE;
  const GlName<DeleteShader> shader(glCreateShader(GL_COMPUTE_SHADER));
  glShaderSource(shader.get(), 1, &source, nullptr);
  glCompileShader(shader.get());
  glGetShaderiv(shader.get(), GL_COMPILE_STATUS, &succeeded);
  if (succeeded == GL_FALSE) {
    glGetShaderInfoLog(shader.get(), log.size(), nullptr, log.data());
    return absl::InternalError(absl::StrCat(name, " does not compile: ", log.data()));
  }
  GlProgram program(glCreateProgram());
  glAttachShader(program.get(), shader.get());
  glLinkProgram(program.get());
  glGetProgramiv(program.get(), GL_LINK_STATUS, &succeeded);
  if (succeeded == GL_FALSE) {
    glGetProgramInfoLog(program.get(), log.size(), nullptr, log.data());
    return absl::InternalError(absl::StrCat(name, " does not link: ", log.data()));
  }
  return program;
}

MappedBuffer::MappedBuffer(size_t bytes, GLbitfield access) {
  GLuint name = 0;
  glCreateBuffers(1, &name);
  buffer_ = GlName<DeleteBuffer>(name);
  const GLbitfield flags = access | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
  // Reading the device's own memory across the bus is very slow, so ask for the host's.
  const GLbitfield placement = (access & GL_MAP_READ_BIT) != 0 ? GL_CLIENT_STORAGE_BIT : 0;
  const auto size = static_cast<GLsizeiptr>(bytes);
  glNamedBufferStorage(name, size, nullptr, flags | placement);
  if (void* memory = glMapNamedBufferRange(name, 0, size, flags); memory != nullptr) {
    bytes_ = {static_cast<std::byte*>(memory), bytes};
  }
}

absl::StatusOr<BufferTexture> BufferTexture::Upload(std::span<const std::byte> bytes,
                                                    GLenum format) {
  constexpr std::array<std::byte, 16> kOneTexel{};  // A buffer cannot be empty.
  if (bytes.empty()) bytes = kOneTexel;
  GLint most_texels = 0;
  glGetIntegerv(GL_MAX_TEXTURE_BUFFER_SIZE, &most_texels);
  const size_t most_bytes = static_cast<size_t>(most_texels) * (format == GL_RG32UI ? 8 : 16);
  if (bytes.size() > most_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a map of ", bytes.size(), " bytes does not fit the GPU's buffer textures of ",
                     most_bytes));
  }
  GLuint buffer = 0;
  GLuint texture = 0;
  glCreateBuffers(1, &buffer);
  glNamedBufferStorage(buffer, static_cast<GLsizeiptr>(bytes.size()), bytes.data(), 0);
  glCreateTextures(GL_TEXTURE_BUFFER, 1, &texture);
  glTextureBuffer(texture, format, buffer);
  BufferTexture uploaded;
  uploaded.buffer_ = GlName<DeleteBuffer>(buffer);
  uploaded.texture_ = GlTexture(texture);
  return uploaded;
}

void Fence::Place() {
  sync_.reset(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
  glFlush();
}

absl::Status Fence::Wait(std::chrono::seconds limit) {
  switch (glClientWaitSync(sync_.get(), 0, std::chrono::nanoseconds(limit).count())) {
    case GL_ALREADY_SIGNALED:
    case GL_CONDITION_SATISFIED:
      return absl::OkStatus();
    case GL_TIMEOUT_EXPIRED:
      return absl::DeadlineExceededError(
          absl::StrCat("the GPU did not finish a batch in ", limit.count(), " s"));
    default:
      return absl::InternalError("waiting for the GPU failed");
  }
}

}  // namespace ridgeline
