#include "engine/limits.h"

#include <array>

namespace ridgeline {
namespace {

constexpr size_t Bits(int bits) { return size_t{1} << bits; }

// clang-format off
constexpr auto kCounts = std::to_array<NamedLimit<size_t>>({
    {"max_message_bytes", &Limits::message_bytes, Bits(10), Bits(30),
     "One message from a client"},
    {"max_items", &Limits::items, 1, Bits(24),
     "Points, lines, rays or samples in one message"},
    {"max_matrix_pairs", &Limits::matrix_pairs, 1, Bits(32),
     "Observers times targets in one matrix"},
    {"max_viewshed_cells", &Limits::viewshed_cells, 1, Bits(30),
     "Cells of one viewshed"},
    {"max_crossings", &Limits::crossings, 1, Bits(24),
     "Crossings of features in one reply"},
    {"max_route_points", &Limits::route_points, 1, Bits(24),
     "Points of planned routes in one reply"},
    {"max_search_bytes", &Limits::search_bytes, Bits(20), Bits(36),
     "Memory for one route search"},
    {"max_entities", &Limits::entities, 1, Bits(24),
     "Entities in one collision step"},
    {"max_contacts", &Limits::contacts, 1, Bits(24),
     "Contacts and proximities in one step"},
    {"max_neighbour_pairs", &Limits::neighbour_pairs, 1, Bits(40),
     "Pairs of entities whose boxes meet in one step"},

    {"max_memory_bytes", &Limits::memory_bytes, 0, Bits(44),
     "All that requests and scenes hold; 0 is half of the memory that the terrain leaves"},
    {"max_queued_requests", &Limits::queued_requests, 1, Bits(24),
     "Requests that are admitted and unfinished"},
    {"max_queued_queries", &Limits::queued_queries, 1, Bits(40),
     "Their queries"},
    {"max_queued_bytes", &Limits::queued_bytes, Bits(10), Bits(40),
     "Their working memory"},
    {"max_route_requests", &Limits::route_requests, 1, Bits(20),
     "Requests for routes that are unfinished"},
    {"max_held_bytes", &Limits::held_bytes, Bits(10), Bits(40),
     "Messages that are unanswered or unread"},
    {"max_calls_per_connection", &Limits::calls_per_connection, 1, Bits(20),
     "Calls at one time; the client holds back the rest"},
    {"max_stream_requests_in_flight", &Limits::stream_requests_in_flight, 1, Bits(10),
     "Unanswered requests at which a stream is no longer read"},

    {"max_scenes", &Limits::scenes, 0, Bits(12),
     "Live scenes at one time"},
    {"max_members", &Limits::members, 1, Bits(12),
     "Members of one scene"},
    {"max_scene_entities", &Limits::scene_entities, 1, Bits(20),
     "Entities in one scene"},
    {"max_questions", &Limits::questions, 1, Bits(14),
     "Standing questions in one scene"},
    {"max_scene_pairs", &Limits::scene_pairs, 1, Bits(30),
     "Observers and targets that are in range, over a scene's questions"},
    {"max_watched_entities", &Limits::watched_entities, 1, Bits(24),
     "Entities, counted once for each question about them"},
    {"max_edits", &Limits::edits, 0, Bits(20),
     "Features and patches that one scene has edited"},
    {"max_edited_vertices", &Limits::edited_vertices, 0, Bits(24),
     "Their vertices and triangles"},
    {"max_edited_posts", &Limits::edited_posts, 0, Bits(28),
     "Posts under its patches and new buildings"},
    {"max_unread_bytes", &Limits::unread_bytes, Bits(10), Bits(32),
     "News that a member may leave unread"},
});

constexpr auto kTimes = std::to_array<NamedLimit<double>>({
    {"max_queue_wait_s", &Limits::queue_wait_s, 0.001, 86'400,
     "How long a client's next call may be expected to wait"},
    {"max_stall_s", &Limits::stall_s, 0.001, 86'400,
     "How long a call may wait for its client, once memory is short"},
    {"member_expiry_s", &Limits::member_expiry_s, 0.001, 86'400,
     "How long a scene waits for a member that is cut off"},
    {"lockstep_wait_s", &Limits::lockstep_wait_s, 0.001, 86'400,
     "How long its clock waits for one in lockstep"},
});
// clang-format on

}  // namespace

std::span<const NamedLimit<size_t>> CountLimits() { return kCounts; }
std::span<const NamedLimit<double>> TimeLimits() { return kTimes; }

}  // namespace ridgeline
