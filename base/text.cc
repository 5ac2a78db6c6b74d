#include "base/text.h"

#include <unicode/stsearch.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>
#include <array>
#include <new>
#include <span>
#include <utility>

namespace ridgeline {
namespace {

// Among 8-bit encodings the detector guesses from the language, and one name has too little: of
// Andorra's, in Windows-1252, it misreads one in twelve. So it is asked only about UTF-16, and
// ICU's converter for Windows-1252 takes the bytes that are not UTF-8.
const char* EncodingOf(std::string_view start) {
  constexpr int32_t kOneStrayNul = 20;  // the confidence that it gives
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&error));
  start = start.substr(0, 64);
  ucsdet_setText(detector.getAlias(), start.data(), static_cast<int32_t>(start.size()), &error);
  int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &error);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    const char* name = ucsdet_getName(match, &error);
    if (std::string_view(name).starts_with("UTF-16") &&
        ucsdet_getConfidence(match, &error) > kOneStrayNul)
      return name;
  }
  return "UTF-8";
}

void ReadAsWindows1252(const void* /*context*/, UConverterToUnicodeArgs* arguments,
                       const char* bytes, int32_t count, UConverterCallbackReason reason,
                       UErrorCode* error) {
  if (reason > UCNV_IRREGULAR) return;
  const icu::UnicodeString text(bytes, count, "windows-1252");
  *error = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(arguments, text.getBuffer(), text.length(), 0, error);
}

}  // namespace

struct TextDecoder::Converters {
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  // What has left the one and not yet entered the other.
  std::array<char16_t, 256> pivot;
  char16_t* pivot_begin = pivot.data();
  char16_t* pivot_end = pivot.data();
};

TextDecoder::TextDecoder(std::string_view start) : converters_(new Converters) {
  UErrorCode error = U_ZERO_ERROR;
  converters_->from.adoptInstead(ucnv_open(start.empty() ? "UTF-8" : EncodingOf(start), &error));
  converters_->to.adoptInstead(ucnv_open("UTF-8", &error));
  if (U_FAILURE(error) != 0) throw std::bad_alloc();
  UConverter* from = converters_->from.getAlias();
  ucnv_setToUCallBack(from,
                      ucnv_getType(from) == UCNV_UTF8 ? ReadAsWindows1252 : UCNV_TO_U_CALLBACK_STOP,
                      nullptr, nullptr, nullptr, &error);
}

TextDecoder::~TextDecoder() = default;

bool TextDecoder::Decode(std::string_view bytes, bool is_last, std::string& utf8) {
  auto& [from, to, pivot, pivot_begin, pivot_end] = *converters_;
  // No byte gives more than three, and the last piece may have left three.
  utf8.resize(3 * (bytes.size() + 3));
  char* end = utf8.data();
  const char* next = bytes.empty() ? "" : bytes.data();
  UErrorCode error = U_ZERO_ERROR;
  ucnv_convertEx(to.getAlias(), from.getAlias(), &end, end + utf8.size(), &next,
                 next + bytes.size(), pivot.data(), &pivot_begin, &pivot_end,
                 pivot.data() + pivot.size(), /*reset=*/0, static_cast<UBool>(is_last), &error);
  utf8.resize(end - utf8.data());
  constexpr std::string_view kMark = "\uFEFF";
  if (!utf8.empty() && !std::exchange(has_begun_, true) && utf8.starts_with(kMark))
    utf8.erase(0, kMark.size());
  return U_SUCCESS(error) != 0;
}

struct WordFinder::Search {
  UErrorCode error = U_ZERO_ERROR;
  icu::StringSearch words;

  explicit Search(const icu::UnicodeString& text)
      : words(text, text, icu::Locale::getRoot(), nullptr, error) {}
};

WordFinder::WordFinder(std::string_view words)
    : search_(std::make_unique<Search>(icu::UnicodeString::fromUTF8(words))) {
  if (U_FAILURE(search_->error)) return;
  search_->words.getCollator()->setStrength(icu::Collator::PRIMARY);
  search_->words.reset();
}

WordFinder::~WordFinder() = default;

bool WordFinder::IsIn(std::string_view text) {
  UErrorCode error = search_->error;
  search_->words.setText(icu::UnicodeString::fromUTF8(text), error);
  return search_->words.first(error) != USEARCH_DONE && U_SUCCESS(error);
}

std::string AsUtf8(const std::string& text, size_t max_bytes) {
  std::string utf8;
  TextDecoder().Decode(text.c_str(), /*is_last=*/true, utf8);
  if (utf8.size() > max_bytes) {
    while (U8_IS_TRAIL(utf8[max_bytes])) --max_bytes;
    utf8.resize(max_bytes);
  }
  return utf8;
}

}  // namespace ridgeline
