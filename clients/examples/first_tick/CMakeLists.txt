cmake_minimum_required(VERSION 3.25)
project(FirstTick LANGUAGES CXX)

if(RIDGELINE_GIT)
  include(FetchContent)
  FetchContent_Declare(Ridgeline GIT_REPOSITORY ${RIDGELINE_GIT} GIT_TAG HEAD)
  FetchContent_MakeAvailable(Ridgeline)
else()
  find_package(Ridgeline REQUIRED)
endif()

add_executable(first-tick first_tick.cc)
target_link_libraries(first-tick PRIVATE Ridgeline::client)

find_package(absl CONFIG REQUIRED)
add_executable(convoy convoy.cc)
target_link_libraries(convoy PRIVATE Ridgeline::client absl::str_format)
