// A CsvWriter writes a command's table, so that a spreadsheet takes its text as text.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace ridgeline::cli {

inline constexpr int kMetreDecimals = 4;
inline constexpr int kShareDecimals = 6;
// Enough for a tenth of a millimetre, in case they are degrees.
int DecimalsFor(double x, double y);

// Quoted if CSV needs it. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string AsCsvText(const std::string& text);

// Takes that apostrophe off again.
std::string FromCsvText(const std::string& field);

// With at most `decimals` places; NaN is empty.
std::string AsDecimal(double value, int decimals);

class CsvWriter {
 public:
  explicit CsvWriter(std::FILE* file = stdout) : file_(file) {}

  // One or more fields that are valid CSV already.
  CsvWriter& Field(std::string_view csv);
  CsvWriter& Text(const std::string& text) { return Field(AsCsvText(text)); }
  CsvWriter& Number(double value, int decimals) { return Field(AsDecimal(value, decimals)); }
  void EndRow();
  // Throws Failure if the output could not be written.
  void Flush();

 private:
  std::FILE* file_;
  std::string buffer_;
  bool in_row_ = false;
};

}  // namespace ridgeline::cli
