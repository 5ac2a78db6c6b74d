// Our own parsers, each fed any bytes at all. A target throws if it is answered wrongly, and the
// sanitizers see to the rest. `./run fuzz` explores; tests/data/fuzz holds what that has found.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ridgeline::fuzz {

void Cigi(std::string_view input);
void Dis(std::string_view input);
void Database(std::string_view input);
void Recording(std::string_view input);
void Request(std::string_view input);
void Table(std::string_view input);
void TagValues(std::string_view input);

inline std::map<std::string, void (*)(std::string_view)> Targets() {
  return {{"cigi", Cigi},           {"database", Database}, {"dis", Dis},
          {"recording", Recording}, {"request", Request},   {"table", Table},
          {"tags", TagValues}};
}

inline void Expect(bool holds, const std::string& what) {
  if (!holds) throw std::logic_error(what);
}

// Hands out the input's bytes as values, and zeros once they run out.
class Choices {
 public:
  explicit Choices(std::string_view input) : rest_(input) {}

  bool empty() const { return rest_.empty(); }
  std::string_view Text(size_t most) {
    const std::string_view taken = rest_.substr(0, most);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <typename T = uint8_t>
  T Next() {
    T value{};
    const std::string_view bytes = Text(sizeof(T));
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace ridgeline::fuzz
