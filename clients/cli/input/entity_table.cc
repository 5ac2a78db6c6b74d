#include "clients/cli/input/entity_table.h"

#include <array>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "clients/cli/failure.h"
#include "clients/cli/input/query_table.h"
#include "clients/cli/tables/csv_writer.h"
#include "clients/cli/words.h"

namespace ridgeline::cli {
namespace {

using Field = std::optional<size_t>;
using Column = google::protobuf::RepeatedField<double>;

class EntityReader {
 public:
  explicit EntityReader(const Arguments& arguments)
      : table_(arguments.file, {"x", "y", "z"}, arguments.decimal_mark),
        entities_(*read_.request.mutable_entities()) {
    read_.name = table_.name();
    *read_.request.mutable_frame() = FrameOf(table_, arguments);
    if (!radius_.has_value() && !(length_ && width_ && height_)) {
      throw Failure(table_.name(), ": the header needs radius, or length,width,height");
    }
    // One that is misspelt would quietly leave its entities unturned or unmoved.
    const std::vector<std::string> unread = table_.UnreadColumns();
    if (!unread.empty()) {
      Warn(table_.name(), ": these columns are not read: ", absl::StrJoin(unread, ", "),
           " (see --help)");
    }
  }

  EntityTable Read() && {
    while (table_.Next()) {
      if (table_.has_ids()) ReadId();
      ReadShape();
      ReadPositions();
      ReadAngles();
      if (layers_.has_value()) entities_.add_layers(ReadBits(*layers_, "layers"));
      if (mask_.has_value()) entities_.add_masks(ReadBits(*mask_, "mask"));
    }
    read_.sample = table_.sample();
    return std::move(read_);
  }

 private:
  void ReadId() {
    if (table_.id().empty()) table_.Refuse("id", "cannot name an entity");
    entities_.add_ids(first_row_of_id_.try_emplace(table_.id(), read_.ids.size()).first->second);
    read_.ids.push_back(table_.id());
  }

  std::optional<double> ReadSize(Field field, Column& column) {
    const std::optional<double> size = table_.NumberAt(field);
    if (field.has_value()) column.Add(size.value_or(NAN));
    return size;
  }

  void ReadShape() {
    const bool has_radius = ReadSize(radius_, *entities_.mutable_radii_m()).has_value();
    const bool has_length = ReadSize(length_, *entities_.mutable_lengths_m()).value_or(0) != 0;
    const bool has_width = ReadSize(width_, *entities_.mutable_widths_m()).value_or(0) != 0;
    const bool has_height = ReadSize(height_, *entities_.mutable_heights_m()).value_or(0) != 0;
    if (!(shape_ || length_ || width_ || height_)) return;
    if (shape_.has_value() && !table_.TextAt(*shape_).empty()) return entities_.add_shapes(Named());
    const bool has_sides = has_length || has_width || has_height;
    if (has_radius && has_sides) {
      table_.Refuse("shape", "leaves it unclear, since the row has both a radius and other sizes");
    }
    entities_.add_shapes(has_sides ? v1::ENTITY_SHAPE_BOX : v1::ENTITY_SHAPE_SPHERE);
  }

  v1::EntityShape Named() const {
    const std::string word = absl::AsciiStrToLower(table_.TextAt(*shape_));
    for (int number = v1::ENTITY_SHAPE_SPHERE; number <= v1::EntityShape_MAX; ++number) {
      const auto shape = static_cast<v1::EntityShape>(number);
      if (Word(shape) == word) return shape;
    }
    table_.Refuse("shape", "is not sphere, cylinder, capsule or box");
  }

  void ReadPositions() {
    const std::span<const double> at = table_.values();
    AddPoint(*entities_.mutable_start()->mutable_positions(), at[0], at[1], at[2]);
    const std::string way = way_.has_value() ? FromCsvText(table_.TextAt(*way_)) : "";
    if (way_.has_value()) entities_.mutable_start()->mutable_positions()->add_way_ids(way);
    if (!(end_[0] || end_[1] || end_[2] || end_way_)) return;
    if (end_way_.has_value())
      entities_.mutable_end()->mutable_positions()->add_way_ids(
          FromCsvText(table_.TextAt(*end_way_)));
    const auto end = [&](size_t i) { return table_.NumberAt(end_[i]).value_or(at[i]); };
    AddPoint(*entities_.mutable_end()->mutable_positions(), end(0), end(1), end(2));
  }

  void ReadAngles() {
    constexpr std::array kColumns{&v1::Poses::mutable_headings_deg, &v1::Poses::mutable_pitches_deg,
                                  &v1::Poses::mutable_rolls_deg};
    for (size_t i = 0; i < kColumns.size(); ++i) {
      const double degrees = table_.NumberAt(start_angles_[i]).value_or(0);
      if (start_angles_[i].has_value()) (entities_.mutable_start()->*kColumns[i])()->Add(degrees);
      if (!end_angles_[i].has_value()) continue;
      (entities_.mutable_end()->*kColumns[i])()->Add(
          table_.NumberAt(end_angles_[i]).value_or(degrees));
    }
  }

  uint32_t ReadBits(size_t field, const char* column) {
    const std::string& text = table_.TextAt(field);
    uint32_t bits = UINT32_MAX;
    if (absl::StartsWithIgnoreCase(text, "0x") && absl::SimpleHexAtoi(text, &bits)) return bits;
    const double number = table_.NumberAt(field).value_or(-1);
    if (!(number >= -1 && number <= UINT32_MAX) || number != std::floor(number)) {
      table_.Refuse(column, "is not a whole number of 32 bits");
    }
    return number == -1 ? UINT32_MAX : static_cast<uint32_t>(number);
  }

  TableReader table_;
  EntityTable read_;
  v1::Entities& entities_;
  std::unordered_map<std::string, uint64_t> first_row_of_id_;

  const Field shape_ = table_.Find("shape");
  const Field radius_ = table_.Find("radius_m");
  const Field length_ = table_.Find("length_m");
  const Field width_ = table_.Find("width_m");
  const Field height_ = table_.Find("height_m");
  const Field layers_ = table_.Find("layers");
  const Field mask_ = table_.Find("mask");
  const Field way_ = table_.Has("way1") ? table_.Find("way1") : table_.Find("way");
  const Field end_way_ = table_.Find("way2");
  const std::array<Field, 3> end_{table_.Find("x2"), table_.Find("y2"), table_.Find("z2")};
  const std::array<Field, 3> start_angles_{table_.Find("heading_deg"), table_.Find("pitch_deg"),
                                           table_.Find("roll_deg")};
  const std::array<Field, 3> end_angles_{table_.Find("heading2_deg"), table_.Find("pitch2_deg"),
                                         table_.Find("roll2_deg")};
};

}  // namespace

std::string EntityTable::IdOf(uint64_t row) const {
  return ids.empty() ? std::to_string(row) : ids.at(row);
}

EntityTable ReadEntities(const Arguments& arguments) { return EntityReader(arguments).Read(); }

}  // namespace ridgeline::cli
