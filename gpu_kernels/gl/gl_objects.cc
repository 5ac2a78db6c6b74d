#include "gpu_kernels/gl/gl_objects.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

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

absl::Status DeviceBuffer::Reserve(size_t bytes, GLbitfield flags) {
  if (size_ > 0 && bytes <= size_) return absl::OkStatus();
  GLint64 max_bytes = 0;
  glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &max_bytes);
  if (bytes > static_cast<size_t>(max_bytes)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a buffer of ", bytes, " bytes does not fit the GPU's storage blocks of ", max_bytes));
  }
  // With room to spare, in whole words, so that batches that creep up do not each make a new one.
  size_ = std::min<size_t>(bytes + bytes / 4 + 64, max_bytes) / 4 * 4;
  GLuint name = 0;
  glCreateBuffers(1, &name);
  buffer_ = GlName<DeleteBuffer>(name);
  glNamedBufferStorage(name, static_cast<GLsizeiptr>(size_), nullptr, flags);
  return absl::OkStatus();
}

absl::Status DeviceBuffer::Upload(std::span<const std::byte> bytes) {
  RETURN_IF_ERROR(Reserve(bytes.size(), GL_DYNAMIC_STORAGE_BIT));
  glNamedBufferSubData(buffer_.get(), 0, static_cast<GLsizeiptr>(bytes.size()), bytes.data());
  return absl::OkStatus();
}

void DeviceBuffer::Clear(size_t bytes) const {
  glClearNamedBufferSubData(buffer_.get(), GL_R32UI, 0, static_cast<GLsizeiptr>(bytes),
                            GL_RED_INTEGER, GL_UNSIGNED_INT, nullptr);
}

void DeviceBuffer::CopyTo(const DeviceBuffer& other, size_t bytes) const {
  glCopyNamedBufferSubData(buffer_.get(), other.buffer_.get(), 0, 0,
                           static_cast<GLsizeiptr>(bytes));
}

absl::Status MappedBuffer::Reserve(size_t bytes) {
  if (!bytes_.empty() && bytes <= bytes_.size()) return absl::OkStatus();
  bytes_ = {};
  const GLbitfield flags = access_ | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
  // In the host's memory, so that no worker waits on the bus, or on a device that is being reset.
  RETURN_IF_ERROR(DeviceBuffer::Reserve(bytes, flags | GL_CLIENT_STORAGE_BIT));
  void* memory = glMapNamedBufferRange(buffer_.get(), 0, static_cast<GLsizeiptr>(size_), flags);
  if (memory == nullptr)
    return absl::ResourceExhaustedError("a batch's GPU buffers cannot be mapped");
  bytes_ = {static_cast<std::byte*>(memory), size_};
  return absl::OkStatus();
}

absl::StatusOr<BufferTexture> BufferTexture::Upload(std::span<const std::byte> bytes,
                                                    GLenum format) {
  constexpr std::array<std::byte, 16> kOneTexel{};  // A buffer cannot be empty.
  if (bytes.empty()) bytes = kOneTexel;
  GLint max_texels = 0;
  glGetIntegerv(GL_MAX_TEXTURE_BUFFER_SIZE, &max_texels);
  const size_t texel_bytes = format == GL_R32UI ? 4 : format == GL_RG32UI ? 8 : 16;
  const size_t max_bytes = max_texels * texel_bytes;
  if (bytes.size() > max_bytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a map of ", bytes.size(), " bytes does not fit the GPU's buffer textures of ", max_bytes));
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
