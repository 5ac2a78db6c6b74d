// An OpenStreetMap file and its ground, drawn in metres. The ground reaches from (0, 0) to (2000,
// 1000), and its working frame is those metres.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/routes.h"

namespace ridgeline {

class SketchedMap {
 public:
  using Height = std::function<double(double x, double y)>;

  // Tags are written "key=value key=value". These return the id. Points that are alike are one
  // node.
  std::string Node(const Vector3& at, const std::string& tags);
  std::string Way(const std::vector<Vector3>& points, const std::string& tags);
  std::string Area(double west, double south, double east, double north, const std::string& tags);
  // Members are roles and ids.
  void Relation(const std::vector<std::pair<std::string, std::string>>& members,
                const std::string& tags);

  std::string Raster(const std::string& name, const Height& height, double pixel_m = 10) const;
  ImportOptions Options() const;
  Imported& Load() { return Load(Options()); }
  Imported& Load(const ImportOptions& options);
  // For what was last loaded.
  Router& RouterFor(const Mover& mover);

  Height ground = [](double /*x*/, double /*y*/) { return 0; };
  Scratch scratch;

 private:
  int NodeAt(const Vector3& at);

  std::map<std::pair<double, double>, int> nodes_;
  std::map<int, std::string> node_tags_;
  std::string body_;
  int objects_ = 0;
  std::optional<Imported> imported_;
  std::optional<Router> router_;
};

}  // namespace ridgeline
