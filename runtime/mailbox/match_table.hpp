#pragma once

#include "base/intrusive_queue.hpp"
#include "runtime/mailbox/envelope.hpp"

#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

namespace missive {

/// Nodes by their `label`, those with equal labels oldest first. It chains through the nodes
/// themselves, so adding one allocates nothing and a million cost only their buckets.
template <class Node>
class match_table {
public:
  match_table() { resize(16); }

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  void add(Node& node) {
    if (size_ == capacity_) [[unlikely]]
      resize(2 * capacity_);
    bucket(node.label).push(node);
    ++size_;
  }

  /// The oldest node with this label that also passes `also`, or null.
  template <class Predicate = bool (*)(const Node&)>
  [[nodiscard]] Node*
  find(const envelope& label, Predicate also = [](const Node&) { return true; }) noexcept {
    return bucket(label).find([&](const Node& node) { return node.label == label && also(node); });
  }

  /// Removes and returns the oldest node with this label, or null.
  [[nodiscard]] Node* take(envelope label) noexcept {
    Node* const found = bucket(label).take([&](const Node& node) { return node.label == label; });
    size_ -= found != nullptr;
    return found;
  }

  void remove(Node& node) noexcept { size_ -= bucket(node.label).remove(node); }

  template <class Visitor>
  void for_each(Visitor visit) const {
    for (const auto& queue : buckets_)
      queue.for_each(visit);
  }

private:
  [[nodiscard]] intrusive_queue<Node>& bucket(const envelope& label) noexcept {
    // Fibonacci hashing, which spreads runs of tags and of ranks evenly.
    const std::uint64_t key = label.context + label.source_and_tag();
    return buckets_[(key * 0x9e3779b97f4a7c15) >> shift_];
  }

  [[gnu::noinline]] void resize(std::size_t capacity) {
    auto old = std::exchange(buckets_, std::vector<intrusive_queue<Node>>(capacity));
    capacity_ = capacity;
    shift_ = 64 - std::countr_zero(capacity);
    for (auto& queue : old) {
      while (!queue.empty()) {
        Node& node = queue.pop();
        bucket(node.label).push(node);
      }
    }
  }

  std::vector<intrusive_queue<Node>> buckets_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  int shift_ = 0;
};

} // namespace missive
