// Limits: all that bounds a server's work and memory. docs/limits.md says what each is for.
#pragma once

#include <cstddef>
#include <span>

namespace ridgeline {

struct Limits {
  // Of one request.
  size_t message_bytes = size_t{64} << 20;
  // A full request of lines is 48 MiB, so it meets this limit, whose error is the clearer.
  size_t items = size_t{1} << 20;
  size_t matrix_pairs = size_t{1} << 28;
  size_t viewshed_cells = size_t{1} << 28;
  size_t crossings = size_t{1} << 22;
  size_t route_points = size_t{1} << 22;
  size_t search_bytes = size_t{512} << 20;
  size_t entities = size_t{1} << 21;
  size_t contacts = size_t{1} << 21;
  size_t neighbour_pairs = size_t{1} << 28;

  // Of all requests together.
  size_t memory_bytes = 0;  // An engine takes 0 for half of what its terrain leaves.
  size_t queued_requests = 10'000;
  size_t queued_queries = size_t{1} << 30;
  size_t queued_bytes = size_t{1} << 30;
  size_t route_requests = 1'024;
  size_t held_bytes = size_t{1} << 30;
  size_t calls_per_connection = 100;
  size_t stream_requests_in_flight = 16;
  double queue_wait_s = 0.25;
  double stall_s = 5;

  // Of scenes.
  size_t scenes = 64;
  size_t members = 64;
  size_t scene_entities = 100'000;
  size_t questions = 256;
  size_t scene_pairs = size_t{1} << 25;
  size_t watched_entities = size_t{1} << 19;
  size_t edits = 131'072;
  size_t edited_vertices = size_t{1} << 21;
  size_t edited_posts = size_t{1} << 24;
  size_t unread_bytes = size_t{16} << 20;
  double member_expiry_s = 30;
  double lockstep_wait_s = 5;
};

// One limit, as flags, GetInfo, metrics and errors know it.
template <typename Number>
struct NamedLimit {
  const char* name;
  Number Limits::* value;
  Number least;
  Number most;  // that the wire and the indexes can hold
  const char* meaning;
};

std::span<const NamedLimit<size_t>> CountLimits();
std::span<const NamedLimit<double>> TimeLimits();

template <typename Visit>
void ForEachLimit(Visit visit) {
  for (const auto& limit : CountLimits()) visit(limit);
  for (const auto& limit : TimeLimits()) visit(limit);
}

}  // namespace ridgeline
