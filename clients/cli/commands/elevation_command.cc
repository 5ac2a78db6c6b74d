#include "clients/cli/commands.h"
#include "clients/cli/failure.h"
#include "clients/cli/input/query_table.h"
#include "clients/cli/outcomes.h"
#include "clients/cli/points.h"
#include "clients/cli/tables/csv_writer.h"
#include "clients/cli/words.h"

namespace ridgeline::cli {

void RunElevation(const Arguments& arguments) {
  std::vector<std::string> columns{"x", "y"};
  if (arguments.frame.epsg() == kEarthCentredEpsg) columns.emplace_back("z");
  QueryTable table(arguments.file, columns, arguments);
  const Client client = Connect(arguments);
  v1::GetElevationRequest request;
  *request.mutable_frame() = table.frame();
  request.set_want_normals(arguments.normals);
  request.set_want_surfaces(true);
  request.set_want_files(arguments.files);

  CsvWriter output;
  if (table.has_ids()) output.Field("id");
  output.Field(arguments.normals ? "status,elevation_m,nx,ny,nz" : "status,elevation_m")
      .Field(arguments.files ? "surface,feature_id,file" : "surface,feature_id")
      .EndRow();
  Outcomes outcomes;
  std::vector<std::string> ids;
  while (table.ReadRows(arguments.client.max_items_per_message, {request.mutable_points()}, ids)) {
    const v1::GetElevationResponse reply = Require(client.GetElevation(request));
    for (int i = 0; i < reply.statuses_size(); ++i) {
      if (table.has_ids()) output.Text(ids.at(i));
      output.Field(Word(reply.statuses(i))).Number(reply.elevations_m(i), kMetreDecimals);
      if (arguments.normals) WriteDirection(reply.normals(), i, output);
      output.Field(Word(reply.surface_classes(i))).Text(reply.surface_feature_ids(i));
      if (arguments.files) output.Text(i < reply.files_size() ? reply.files(i) : "");
      output.EndRow();
      outcomes.Add(Word(reply.statuses(i)));
    }
    output.Flush();
  }
  FinishTable(arguments, client, table, output, outcomes, "points");
}

}  // namespace ridgeline::cli
