find_package(ICU MODULE REQUIRED COMPONENTS uc i18n)
ridgeline_library(base *.cc)
target_link_libraries(ridgeline_base
  PUBLIC absl::statusor absl::strings absl::str_format
  PRIVATE absl::cleanup ICU::i18n ICU::uc Threads::Threads)
