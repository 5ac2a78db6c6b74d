#include "clients/cli/tables/csv_writer.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "absl/strings/str_replace.h"
#include "clients/cli/failure.h"

namespace ridgeline::cli {
namespace {

constexpr size_t kFlushBytes = 1 << 16;

bool RunsAsFormula(const std::string& text) {
  const bool is_negative_number = text.size() > 1 && text[0] == '-' &&
                                  text.find_first_not_of("0123456789.", 1) == std::string::npos;
  const size_t first = text.find_first_not_of(' ');
  return first != std::string::npos && text.find_first_of("=+-@\t\r\n") == first &&
         !is_negative_number;
}

}  // namespace

int DecimalsFor(double x, double y) {
  constexpr int kDegreeDecimals = 9;
  return std::abs(x) <= 400 && std::abs(y) <= 100 ? kDegreeDecimals : kMetreDecimals;
}

std::string AsCsvText(const std::string& text) {
  std::string safe = RunsAsFormula(text) ? "'" + text : text;
  // Semicolons and tabs too, since some spreadsheets would start a cell after them.
  if (safe.find_first_of("\",;\t\r\n") == std::string::npos && !safe.starts_with(' ') &&
      !safe.ends_with(' ')) {
    return safe;
  }
  return absl::StrCat("\"", absl::StrReplaceAll(safe, {{"\"", "\"\""}}), "\"");
}

std::string FromCsvText(const std::string& field) {
  return field.starts_with('\'') && RunsAsFormula(field.substr(1)) ? field.substr(1) : field;
}

CsvWriter& CsvWriter::Field(std::string_view csv) {
  if (std::exchange(in_row_, true)) buffer_ += ',';
  buffer_ += csv;
  return *this;
}

std::string AsDecimal(double value, int decimals) {
  if (std::isnan(value)) return "";
  std::array<char, 400> digits;  // The largest double has 309 before its point.
  const char* end =
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr;
  std::string_view text(digits.data(), end);
  while (decimals > 0 && text.ends_with('0')) text.remove_suffix(1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return std::string(text == "-0" ? "0" : text);
}

void CsvWriter::EndRow() {
  buffer_ += '\n';
  in_row_ = false;
  if (buffer_.size() >= kFlushBytes) Flush();
}

void CsvWriter::Flush() {
  const bool written = std::fwrite(buffer_.data(), 1, buffer_.size(), file_) == buffer_.size() &&
                       std::fflush(file_) == 0;
  buffer_.clear();
  if (!written) throw Failure("cannot write the output: ", std::strerror(errno));
}

}  // namespace ridgeline::cli
