#include <tiny_gltf.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <stdexcept>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "terrain/io/input_file.h"
#include "terrain/io/json_outline.h"
#include "terrain/io/meshes/model.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

// A node that is its own ancestor would otherwise go on for ever.
constexpr int kMostDepth = 256;

template <typename T>
double Load(const unsigned char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

// tinygltf checks no index, so every look-up here is checked, and throws.
class SceneReader {
 public:
  SceneReader(const tinygltf::Model& file, FeatureReport& report)
      : file_(file), report_(report), visited_(file.nodes.size()) {}

  std::vector<ModelPart> Read() && {
    if (file_.scenes.empty()) throw std::runtime_error("it has no scene");
    for (const int node : file_.scenes.at(std::max(file_.defaultScene, 0)).nodes)
      Visit(node, Eigen::Affine3d::Identity(), "", 0);
    return std::move(parts_);
  }

 private:
  static Eigen::Affine3d TransformOf(const tinygltf::Node& node) {
    Eigen::Affine3d transform = Eigen::Affine3d::Identity();
    if (node.matrix.size() == 16) transform.matrix() = Eigen::Matrix4d(node.matrix.data());
    if (node.translation.size() == 3) transform.translate(Eigen::Vector3d(node.translation.data()));
    if (node.rotation.size() == 4)
      transform.rotate(Eigen::Quaterniond(node.rotation.data()).normalized());
    if (node.scale.size() == 3) transform.scale(Eigen::Vector3d(node.scale.data()));
    return transform;
  }

  void Visit(int index, const Eigen::Affine3d& outer, const std::string& outer_name, int depth) {
    const tinygltf::Node& node = file_.nodes.at(index);
    if (visited_[index] || depth > kMostDepth)
      throw std::runtime_error("its nodes do not form a tree");
    visited_[index] = true;
    const Eigen::Affine3d transform = outer * TransformOf(node);
    const std::string name = absl::StrCat(outer_name, outer_name.empty() ? "" : "/", node.name);
    if (node.mesh >= 0) {
      const tinygltf::Mesh& mesh = file_.meshes.at(node.mesh);
      for (const tinygltf::Primitive& primitive : mesh.primitives)
        Add(primitive, transform, absl::StrCat(name, "/", mesh.name));
    }
    for (const int child : node.children) Visit(child, transform, name, depth + 1);
  }

  std::vector<double> Numbers(int index, int type) const {
    const tinygltf::Accessor& accessor = file_.accessors.at(index);
    if (accessor.type != type || accessor.sparse.isSparse || accessor.normalized) {
      throw std::runtime_error("an accessor is sparse, normalised or of the wrong type");
    }
    const tinygltf::BufferView& view = file_.bufferViews.at(accessor.bufferView);
    const std::vector<unsigned char>& bytes = file_.buffers.at(view.buffer).data;
    const int size = tinygltf::GetComponentSizeInBytes(accessor.componentType);
    const int width = tinygltf::GetNumComponentsInType(type);
    const int stride = accessor.ByteStride(view);
    // In floating point, where no sum wraps round.
    const double end = 1.0 * view.byteOffset + 1.0 * accessor.byteOffset +
                       (accessor.count - 1.0) * stride + size * width;
    if (stride <= 0 || end > static_cast<double>(bytes.size()))
      throw std::runtime_error("an accessor runs past its buffer");

    double (*load)(const unsigned char*) = nullptr;
    if (accessor.componentType == TINYGLTF_COMPONENT_TYPE_FLOAT) load = Load<float>;
    if (accessor.componentType == TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT) load = Load<uint32_t>;
    if (accessor.componentType == TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT) load = Load<uint16_t>;
    if (accessor.componentType == TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE) load = Load<uint8_t>;
    if (load == nullptr) throw std::runtime_error("an accessor holds signed integers");
    std::vector<double> numbers(accessor.count * width);
    for (size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = load(
          &bytes[view.byteOffset + accessor.byteOffset + i / width * stride + i % width * size]);
    }
    return numbers;
  }

  static bool IsTranslucent(const tinygltf::Material& material) {
    const auto transmission = material.extensions.find("KHR_materials_transmission");
    if (transmission != material.extensions.end() &&
        transmission->second.Has("transmissionFactor")) {
      if (transmission->second.Get("transmissionFactor").GetNumberAsDouble() > 0) return true;
    }
    return material.alphaMode == "BLEND" && material.pbrMetallicRoughness.baseColorFactor.at(3) < 1;
  }

  void Add(const tinygltf::Primitive& primitive, const Eigen::Affine3d& transform,
           const std::string& name) {
    if (primitive.mode < TINYGLTF_MODE_TRIANGLES || !primitive.attributes.contains("POSITION")) {
      return report_.Count(FeatureReport::Action::kDropped, "part made of points or lines", name);
    }
    ModelPart& part = parts_.emplace_back(ModelPart{name});
    if (primitive.material >= 0) {
      part.material = file_.materials.at(primitive.material).name;
      if (part.material.empty())
        part.material = absl::StrFormat("material-%03d", primitive.material);
      part.is_translucent = IsTranslucent(file_.materials[primitive.material]);
    }
    const std::vector<double> positions =
        Numbers(primitive.attributes.at("POSITION"), TINYGLTF_TYPE_VEC3);
    std::vector<double> order(positions.size() / 3);
    std::iota(order.begin(), order.end(), 0);
    if (primitive.indices >= 0) order = Numbers(primitive.indices, TINYGLTF_TYPE_SCALAR);
    const auto corner = [&](size_t i) {
      if (!(order[i] >= 0 && 3 * order[i] < static_cast<double>(positions.size())))
        throw std::runtime_error("a face names a vertex that is not there");
      const Eigen::Vector3d point =
          transform * Eigen::Vector3d(&positions[3 * static_cast<size_t>(order[i])]);
      return Vector3{point.x(), point.y(), point.z()};
    };
    for (size_t i = 2; i < order.size(); i += primitive.mode == TINYGLTF_MODE_TRIANGLES ? 3 : 1) {
      auto& [a, b, c] = part.triangles.emplace_back(
          std::array{corner(primitive.mode == TINYGLTF_MODE_TRIANGLE_FAN ? 0 : i - 2),
                     corner(i - 1), corner(i)});
      if (primitive.mode == TINYGLTF_MODE_TRIANGLE_STRIP && i % 2 == 1) std::swap(a, b);
    }
  }

  const tinygltf::Model& file_;
  FeatureReport& report_;
  std::vector<bool> visited_;
  std::vector<ModelPart> parts_;
};

bool IsBinary(const std::string& path) {
  std::string magic(4, '\0');
  std::ifstream(path).read(magic.data(), 4);
  return magic == "glTF";
}

}  // namespace

absl::StatusOr<Model> ReadGltf(const std::string& path, FeatureReport& report) {
  constexpr int kBinaryHeaderBytes = 20;
  RETURN_IF_ERROR(CheckJsonDepth(path, IsBinary(path) ? kBinaryHeaderBytes : 0));
  tinygltf::TinyGLTF loader;
  loader.SetImageLoader([](auto...) { return true; }, nullptr);  // Pictures play no part.
  tinygltf::Model file;
  std::string error;
  std::string warning;
  const bool loaded = IsBinary(path) ? loader.LoadBinaryFromFile(&file, &error, &warning, path)
                                     : loader.LoadASCIIFromFile(&file, &error, &warning, path);
  for (const std::string& extension : file.extensionsRequired) {
    if (extension.starts_with("KHR_materials") || extension.find("texture") != std::string::npos)
      continue;
    return Refuse(path, "needs the extension ", extension, "; export it without that");
  }
  try {
    if (!loaded)
      throw std::runtime_error(
          absl::StrReplaceAll(absl::StripAsciiWhitespace(error), {{"\n", " "}}));
    return Model{.objects = {{.id = std::filesystem::path(path).stem(),
                              .parts = SceneReader(file, report).Read()}}};
  } catch (const std::out_of_range&) {
    return Refuse(path, "is damaged: it refers to a part that it does not have");
  } catch (const std::runtime_error& fault) {
    return Refuse(path, "is truncated or damaged, or is not glTF 2 (", fault.what(), ")");
  }
}

}  // namespace ridgeline
