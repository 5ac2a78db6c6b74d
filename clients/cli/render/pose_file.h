// PoseFile: the table that --poses writes.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "clients/cli/tables/csv_writer.h"
#include "ridgeline/client.h"

namespace ridgeline::cli {

// Errors are thrown as Failure.
class PoseFile {
 public:
  // `request` has the frame, the options and the step.
  PoseFile(const std::string& path, Client client, v1::CostRoutesRequest request);

  // There is an id for each route.
  void Add(const v1::Routes& routes, std::span<const std::string> ids);

 private:
  const Client client_;
  v1::CostRoutesRequest request_;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  CsvWriter output_;
};

}  // namespace ridgeline::cli
