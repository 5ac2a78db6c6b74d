// Owners of GL objects. All of them need their context to be current, to the end of their lives.
#pragma once

#include <epoxy/gl.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace ridgeline {

template <void (*kDelete)(GLuint)>
class GlName {
 public:
  explicit GlName(GLuint name = 0) : name_(name) {}
  GlName(GlName&& other) noexcept : name_(std::exchange(other.name_, 0)) {}
  GlName& operator=(GlName&& other) noexcept {
    std::swap(name_, other.name_);
    return *this;
  }
  ~GlName() {
    if (name_ != 0) kDelete(name_);
  }

  GLuint get() const { return name_; }

 private:
  GLuint name_;
};

inline void DeleteBuffer(GLuint name) { glDeleteBuffers(1, &name); }
inline void DeleteProgram(GLuint name) { glDeleteProgram(name); }
inline void DeleteShader(GLuint name) { glDeleteShader(name); }
inline void DeleteTexture(GLuint name) { glDeleteTextures(1, &name); }
using GlProgram = GlName<DeleteProgram>;
using GlTexture = GlName<DeleteTexture>;

absl::StatusOr<GlProgram> BuildComputeProgram(const char* name, const char* source);

inline GLint Uniform(const GlProgram& program, const char* name) {
  return glGetUniformLocation(program.get(), name);
}

// A storage buffer that only kernels read.
class DeviceBuffer {
 public:
  // Growing loses the contents.
  absl::Status Reserve(size_t bytes) { return Reserve(bytes, 0); }
  // For a buffer that is never reserved in any other way.
  absl::Status Upload(std::span<const std::byte> bytes);
  void Clear(size_t bytes) const;
  void CopyTo(const DeviceBuffer& other, size_t bytes) const;
  void BindStorage(GLuint binding) const {
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, buffer_.get());
  }

 protected:
  absl::Status Reserve(size_t bytes, GLbitfield flags);

  GlName<DeleteBuffer> buffer_;
  size_t size_ = 0;
};

// A storage buffer that stays mapped, so that no batch pays for mapping or a driver-side copy.
class MappedBuffer : private DeviceBuffer {
 public:
  // `access` is GL_MAP_WRITE_BIT, GL_MAP_READ_BIT or both.
  explicit MappedBuffer(GLbitfield access) : access_(access) {}

  absl::Status Reserve(size_t bytes);
  std::span<std::byte> bytes() const { return bytes_; }
  using DeviceBuffer::BindStorage;
  using DeviceBuffer::CopyTo;

 private:
  GLbitfield access_;
  std::span<std::byte> bytes_;
};

// A read-only array. As a texture it may be far larger than a storage block.
class BufferTexture {
 public:
  // `format` is GL_R32UI, GL_RG32UI, GL_RGBA32UI or GL_RGBA32I.
  static absl::StatusOr<BufferTexture> Upload(std::span<const std::byte> bytes, GLenum format);

  void Bind(GLuint unit) const { glBindTextureUnit(unit, texture_.get()); }

 private:
  GlName<DeleteBuffer> buffer_;
  GlTexture texture_;
};

class Fence {
 public:
  // Follows all commands so far, and sends them to the device.
  void Place();
  absl::Status Wait(std::chrono::seconds limit);

 private:
  struct Delete {
    void operator()(GLsync sync) const { glDeleteSync(sync); }
  };
  std::unique_ptr<std::remove_pointer_t<GLsync>, Delete> sync_;
};

}  // namespace ridgeline
