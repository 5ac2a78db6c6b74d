#include "clients/cli/tables/table_reader.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "clients/cli/failure.h"

namespace ridgeline::cli {
namespace {

constexpr size_t kMaxTitleRows = 50;
constexpr size_t kMaxLinesInAField = 1000;
constexpr size_t kLongestQuotation = 60;

// "X 1 (m)" and "x_1" are both "x1".
std::string Simplify(const std::string& name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"(m)", ""},
                                                           {"[m]", ""},
                                                           {"(deg)", ""},
                                                           {"[deg]", ""},
                                                           {"(°)", ""},
                                                           {"[°]", ""},
                                                           {"_m", ""},
                                                           {" ", ""},
                                                           {"\u00A0", ""},
                                                           {"\uFEFF", ""},
                                                           {"_", ""},
                                                           {"-", ""},
                                                           {"#", ""}});
}

// The column's own name first.
std::vector<std::string> NamesFor(const std::string& column) {
  if (column == "wkt") return {column, "geometry", "geom", "thegeom", "wktgeom"};
  if (column == "within_m") return {"within", "withinm", "radius", "radiusm"};
  if (column == "heights") return {column};
  if (column == "layers") return {"layer", column};
  if (column == "penalty_s_per_m")
    return {"penaltysper", "penaltysperm", "penalty(s/m)", "penalty[s/m]", "penalty"};
  const std::string end = column.substr(1);
  if (column[0] == 'x') return {column, "lon" + end, "lng" + end, "long" + end, "longitude" + end};
  if (column[0] == 'y') return {column, "lat" + end, "latitude" + end};
  return {absl::StrReplaceAll(column, {{"_", ""}}),
          absl::StrReplaceAll(column.substr(0, column.rfind('_')), {{"_", ""}})};
}

std::string Quote(const std::string& text) {
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(text.substr(0, kLongestQuotation)),
                      text.size() > kLongestQuotation ? "...\"" : "\"");
}

bool IsEmpty(const std::string& field) { return field.empty(); }

bool IsTotal(const std::string& label) {
  return std::ranges::any_of(
      std::array{"total", "totals", "grand total", "sum"}, [&](absl::string_view word) {
        return label.size() == word.size() && absl::EqualsIgnoreCase(label, word);
      });
}

}  // namespace

TableReader::TableReader(const std::string& path, std::vector<std::string> columns,
                         std::optional<char> decimal_mark, bool takes_wkt)
    : file_(path), columns_(std::move(columns)), takes_wkt_(takes_wkt), values_(columns_.size()) {
  if (takes_wkt_ && IsGisFile(file_.Peek())) {
    OpenGisFile();
    return;
  }
  FindHeader();
  numbers_ = NumberReader(delimiter_, decimal_mark);
  for (size_t column = 0; column < field_of_column_.size(); ++column)
    NoteIfAngle(columns_[column], field_of_column_[column]);
  has_record_in_hand_ = NextRecord();
  for (const auto& [field, kind] : angle_fields_) {
    if (has_record_in_hand_ && kind != AngleKind::kAny && field < fields_.size())
      is_in_degrees_ = is_in_degrees_ || ReadAngle(fields_[field]).has_value();
  }
}

std::string TableReader::Where() const {
  return absl::StrCat(name(), gis_.has_value() ? ": feature " : ":", record_line_, ": ");
}

void TableReader::OpenGisFile() {
  absl::StatusOr<GisFile> read = ReadGisFile(file_.ReadRest());
  if (!read.ok()) throw Failure(name(), ": ", read.status().message());
  std::vector<GisFeature>& features = gis_.emplace(*std::move(read)).features;
  if (columns_[0] != "wkt") {
    const size_t others = std::erase_if(features, [](const GisFeature& feature) {
      return feature.shape.type != WktShape::Type::kLine;
    });
    if (others > 0 && features.empty())
      throw Failure(name(), ": has points or polygons, but no track, route or line");
    if (others > 0) Warn(name(), ": only its lines are read, and not ", others, " other shapes");
  }
  numbers_ = NumberReader(delimiter_, '.');
  if (std::ranges::any_of(features, [](const GisFeature& one) { return !one.id.empty(); }))
    id_field_ = 0;
  wkt_field_ = 1;
}

bool TableReader::NextFeature() {
  if (features_read_ == gis_->features.size()) return false;
  const GisFeature& feature = gis_->features[features_read_++];
  record_line_ = feature.number;
  header_ = {"id", "wkt"};
  fields_ = {feature.id, ""};
  for (const auto& [key, value] : feature.properties) {
    header_.push_back(Simplify(key));
    fields_.push_back(value);
  }
  return true;
}

void TableReader::NoteIfAngle(const std::string& column, size_t field) {
  if (column[0] == 'x') angle_fields_[field] = AngleKind::kLongitude;
  if (column[0] == 'y') angle_fields_[field] = AngleKind::kLatitude;
  if (column.ends_with("_deg")) angle_fields_[field] = AngleKind::kAny;
}

void TableReader::FindHeader() {
  const std::string needed = absl::StrCat(absl::StrJoin(columns_, ","),
                                          takes_wkt_ && columns_[0] != "wkt" ? ", or wkt" : "");
  std::string nearest = absl::StrCat(name(), ": has no header row naming ", needed);
  size_t fewest_missing = columns_.size();
  while (file_.line_number() < kMaxTitleRows && file_.ReadLine(line_)) {
    record_line_ = file_.line_number();
    for (const char delimiter : {',', ';', '\t', '|'}) {
      delimiter_ = delimiter;
      SplitRecord(/*may_continue=*/false);
      const std::vector<std::string> missing = MatchHeader();
      if (missing.empty()) return;
      if (missing.size() >= fewest_missing) continue;
      fewest_missing = missing.size();
      nearest = absl::StrCat(Where(), "the header lacks ", absl::StrJoin(missing, ","),
                             "; it needs ", needed);
    }
  }
  throw Failure(nearest);
}

std::vector<std::string> TableReader::MatchHeader() {
  header_.resize(fields_.size());
  std::ranges::transform(fields_, header_.begin(), Simplify);
  std::vector<std::string> missing;
  std::vector<std::string> used{"id"};
  field_of_column_.clear();
  is_in_degrees_ = false;
  wkt_field_ = takes_wkt_ ? FieldOf("wkt") : std::nullopt;
  if (wkt_field_.has_value()) used.push_back(header_[*wkt_field_]);
  for (const std::string& column : columns_) {
    if (wkt_field_.has_value()) break;
    const std::vector<std::string> names = NamesFor(column);
    const auto name = std::ranges::find_first_of(names, header_);
    if (name == names.end()) {
      missing.push_back(column);
      continue;
    }
    is_in_degrees_ =
        is_in_degrees_ || (column[0] == 'x' && name != names.begin()) || name->starts_with("lat");
    used.push_back(*name);
    field_of_column_.push_back(std::ranges::find(header_, *name) - header_.begin());
  }
  if (!missing.empty()) return missing;

  for (const std::string& name : used) {
    if (std::ranges::count(header_, name) > 1)
      throw Failure(Where(), "two columns are called ", name);
  }
  if (const auto id = std::ranges::find(header_, "id"); id != header_.end())
    id_field_ = id - header_.begin();
  return missing;
}

void TableReader::SplitRecord(bool may_continue) {
  fields_.clear();
  for (size_t at = 0; at <= line_.size(); ++at) {
    std::string& field = fields_.emplace_back();
    while (at < line_.size() && line_[at] == ' ') ++at;
    // Inside quotes, a doubled quote is one quote and a line end is part of the field.
    for (bool quoted = at < line_.size() && line_[at] == '"'; quoted;) {
      const size_t close = line_.find('"', at + 1);
      field.append(line_, at + 1, close - at - 1);
      if (close != std::string::npos) {
        at = close + 1;
        quoted = at < line_.size() && line_[at] == '"';
        if (quoted) field += '"';
      } else if (!may_continue) {
        return;
      } else if (file_.line_number() - record_line_ < kMaxLinesInAField && file_.ReadLine(line_)) {
        line_.insert(0, "\"\n");
        at = 0;
      } else {
        throw Failure(Where(), "a quotation mark is never closed");
      }
    }
    const size_t end = std::min(line_.find(delimiter_, at), line_.size());
    const absl::string_view rest =
        absl::StripAsciiWhitespace(absl::string_view(line_).substr(at, end - at));
    field.append(rest.data(), rest.size());
    at = end;
  }
}

bool TableReader::NextRecord() {
  while (file_.ReadLine(line_)) {
    record_line_ = file_.line_number();
    SplitRecord(/*may_continue=*/true);
    const bool is_comment = fields_.size() == 1 && fields_[0].starts_with('#');
    if (!is_comment && !std::ranges::all_of(fields_, IsEmpty)) return true;
  }
  return false;
}

bool TableReader::Next() {
  if (gis_.has_value()) return NextFeature();
  if (!std::exchange(has_record_in_hand_, false) && !NextRecord()) return false;
  RejoinWkt();
  if (IsTotal(fields_[0]))
    Warn(Where(), "this looks like a row of totals, and is read as any other");
  ReadValues();
  return true;
}

// Typed by hand, it often lacks the quotes that its commas need.
void TableReader::RejoinWkt() {
  if (!wkt_field_.has_value() || delimiter_ != ',' || *wkt_field_ >= fields_.size()) return;
  const auto opened = [](const std::string& text) {
    return std::ranges::count(text, '(') - std::ranges::count(text, ')');
  };
  const auto wkt = fields_.begin() + static_cast<ptrdiff_t>(*wkt_field_);
  auto next = wkt + 1;
  for (auto depth = opened(*wkt); depth > 0 && next != fields_.end(); depth += opened(*next++))
    absl::StrAppend(&*wkt, ",", *next);
  fields_.erase(wkt + 1, next);
}

void TableReader::ReadValues() {
  // Surplus fields mean that the columns have slipped, as they do with an unquoted decimal comma.
  const bool too_many = fields_.size() > header_.size() &&
                        !std::ranges::all_of(std::span(fields_).subspan(header_.size()), IsEmpty);
  if (too_many || fields_.size() <=
                      (wkt_field_.has_value() ? *wkt_field_ : std::ranges::max(field_of_column_))) {
    throw Failure(Where(), "the header has ", header_.size(), " fields and this row has ",
                  fields_.size());
  }
  if (fields_.size() < header_.size()) fields_.resize(header_.size());
  for (size_t column = 0; column < field_of_column_.size(); ++column) {
    const size_t field = field_of_column_[column];
    if (fields_[field].empty() && !std::exchange(warned_of_empty_cell_, true)) {
      Warn(Where(), header_[field], " is empty; rows with an empty cell are `invalid`");
    }
    values_[column] = NumberAt(field).value_or(NAN);
    if (columns_[column][0] == 'y') NotePoint(values_[column - 1], values_[column]);
  }
}

std::optional<double> TableReader::NumberAt(std::optional<size_t> field) {
  if (!field.has_value() || fields_[*field].empty()) return std::nullopt;
  absl::StatusOr<double> value = numbers_.Read(fields_[*field]);
  if (!value.ok() && angle_fields_.contains(*field)) {
    if (const auto angle = ReadAngle(fields_[*field]))
      value = DegreesAs(angle_fields_[*field], *angle);
  }
  if (value.ok()) return *value;
  throw Failure(Where(), header_[*field], " is ", Quote(fields_[*field]), ", which ",
                value.status().message());
}

std::optional<size_t> TableReader::Find(const std::string& column) {
  const std::vector<std::string> names = NamesFor(column);
  std::optional<size_t> found;
  for (size_t field = 0; field < header_.size(); ++field) {
    if (std::ranges::count(names, header_[field]) == 0) continue;
    if (found.has_value()) throw Failure(Where(), "two columns are called ", names.back());
    found = found_fields_.emplace_back(field);
    NoteIfAngle(column, field);
  }
  return found;
}

std::vector<std::string> TableReader::UnreadColumns() const {
  std::vector<std::string> unread;
  for (size_t field = 0; field < header_.size(); ++field) {
    if (header_[field].empty() || field == id_field_ ||
        std::ranges::count(field_of_column_, field) > 0 ||
        std::ranges::count(found_fields_, field) > 0) {
      continue;
    }
    unread.push_back(Quote(header_[field]));
  }
  return unread;
}

std::optional<size_t> TableReader::FieldOf(const std::string& column) const {
  for (const std::string& name : NamesFor(column)) {
    if (const auto found = std::ranges::find(header_, name); found != header_.end())
      return found - header_.begin();
  }
  return std::nullopt;
}

const std::string& TableReader::Text(const std::string& column) const {
  static const std::string kNone;
  const std::optional<size_t> field = FieldOf(column);
  return field.has_value() ? fields_[*field] : kNone;
}

std::optional<double> TableReader::Number(const std::string& column) {
  if (Text(column).empty()) return std::nullopt;
  const absl::StatusOr<double> value = numbers_.Read(Text(column));
  if (!value.ok()) Refuse(column, value.status().message());
  if (!std::isfinite(*value)) Refuse(column, "is not finite");
  return *value;
}

void TableReader::Refuse(const std::string& column, absl::string_view fault) const {
  if (gis_.has_value() && column == "wkt") throw Failure(Where(), "its geometry ", fault);
  throw Failure(Where(), column, " is ", Quote(Text(column)), ", which ", fault);
}

const std::string& TableReader::id() const { return fields_[id_field_.value_or(0)]; }

}  // namespace ridgeline::cli
