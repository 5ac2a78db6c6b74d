// SceneLink: one member's connection to a scene, whatever carries it.
#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/memory_budget.h"
#include "server/monitoring/caller.h"

namespace ridgeline {

// Messages that are sent or dropped together. All of a scene's members share one copy.
struct MessageGroup {
  // Each is a SceneResponse, serialised: that takes a quarter of the memory, and is done once.
  std::vector<std::string> messages;
  bool is_receipt = false;
  size_t bytes = 0;
  Reservation memory;
};

// Safe to call from any thread, even once the connection has gone. No call blocks.
class SceneLink {
 public:
  virtual ~SceneLink() = default;

  virtual const Caller& caller() const = 0;
  virtual void Send(std::shared_ptr<const MessageGroup> group) = 0;
  // Stopped once nothing more can reach the member.
  virtual std::stop_token lost() const = 0;
  virtual bool is_idle() const = 0;
  // Of the groups that it has not begun to send.
  virtual size_t waiting_bytes() const = 0;
  // Of those, it keeps only receipts.
  virtual void DropNews() = 0;
  // With OK, after what it has still to send.
  virtual void End(const absl::Status& status) = 0;
};

}  // namespace ridgeline
