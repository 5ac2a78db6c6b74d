// ContactBuffer: the contacts and proximities that one slice of a step has found.
#pragma once

#include <span>
#include <vector>

#include "cpu_exact/collision/body_pair.h"
#include "engine/collision/collisions.h"

namespace ridgeline {

struct ContactBuffer {
  size_t size() const { return contacts.size() + proximities.size(); }
  void Add(const PairKey& pair, const Encounter& encounter);
  void ConvertFromWorking(const Frame& frame);

  std::vector<Contact> contacts;
  std::vector<Proximity> proximities;
  size_t reserved = 0;  // for which the memory has been counted
};

// Puts all of them in the answer, whose statuses it counts, in the order of their pairs.
void Collate(std::span<const ContactBuffer> slices, CollisionAnswer& answer);

}  // namespace ridgeline
