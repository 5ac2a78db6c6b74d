#include "server/console/page_files.h"

#include <map>

namespace ridgeline {

std::optional<HttpReply> FindPageFile(const std::string& name) {
  static const auto* const kFiles = new std::map<std::string, const char*>{
#include "server/console/page_files.inc"
  };
  static const auto* const kTypes =
      new std::map<std::string, const char*>{{".css", "text/css; charset=utf-8"},
                                             {".html", "text/html; charset=utf-8"},
                                             {".js", "text/javascript; charset=utf-8"},
                                             {".svg", "image/svg+xml"}};
  const auto file = kFiles->find(name);
  if (file == kFiles->end()) return std::nullopt;
  return HttpReply{200, kTypes->at(name.substr(name.rfind('.'))), file->second};
}

}  // namespace ridgeline
