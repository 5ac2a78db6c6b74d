// Users' text, by way of ICU. This is the only place that knows of encodings.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace ridgeline {

// Turns the bytes of a file into UTF-8. It reads UTF-8, UTF-16 and Windows-1252, with or without a
// byte-order mark.
class TextDecoder {
 public:
  // ICU tells the encoding from `start`, the text's first bytes.
  explicit TextDecoder(std::string_view start = "");
  ~TextDecoder();

  // Takes the text in pieces that may end anywhere, and overwrites `utf8`. False for UTF-16 that is
  // damaged.
  bool Decode(std::string_view bytes, bool is_last, std::string& utf8);

 private:
  struct Converters;

  std::unique_ptr<Converters> converters_;
  bool has_begun_ = false;
};

// Finds some words in UTF-8 text, whatever their case and accents.
class WordFinder {
 public:
  // `words` must not be empty.
  explicit WordFinder(std::string_view words);
  ~WordFinder();

  bool IsIn(std::string_view text);

 private:
  struct Search;

  std::unique_ptr<Search> search_;
};

// One value from a file, as valid UTF-8 of at most `max_bytes`, which is what the API needs.
std::string AsUtf8(const std::string& text, size_t max_bytes = 255);

}  // namespace ridgeline
