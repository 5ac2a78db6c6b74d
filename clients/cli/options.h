// The options that several subcommands take.
#pragma once

#include <CLI/App.hpp>
#include <functional>
#include <vector>

#include "clients/cli/commands.h"

namespace ridgeline::cli {

// They are added to the program and to each command, so that they may stand on either side of it.
void AddCommonOptions(CLI::App& app, Arguments& arguments);
void AddTableOptions(CLI::App& command, Arguments& arguments);
void AddSightOptions(CLI::App& command, Arguments& arguments);

CLI::Option* AddNumber(CLI::App& command, const char* name, const char* unit, const char* help,
                       const std::function<void(double)>& set);
// From `least` to `most` numbers in one word, with commas between them.
CLI::Option* AddNumbers(CLI::App& command, const char* name, const char* shape, const char* help,
                        size_t least, size_t most,
                        const std::function<void(const std::vector<double>&)>& set);
// Names of feature classes, with commas between them, or "all".
void AddClasses(CLI::App& command, const char* name, const char* help,
                google::protobuf::RepeatedField<int>& classes);

}  // namespace ridgeline::cli
