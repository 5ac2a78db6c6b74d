// Reads a page of metrics.
#pragma once

#include <stdexcept>
#include <string>

namespace ridgeline {

// `series` is a name with all of its labels, as the page has it.
inline double ValueOf(const std::string& series, const std::string& page) {
  const size_t found = page.find("\n" + series + " ");
  if (found == std::string::npos) throw std::runtime_error("there is no series " + series);
  return std::stod(page.substr(found + series.size() + 2, 32));
}

}  // namespace ridgeline
