#pragma once

namespace missive {

/// A first-in, first-out ring of nodes that have a `next` member. It is one pointer wide and
/// trivially copyable, so that it can be the bucket of a hash table.
template <class Node>
class intrusive_queue {
public:
  [[nodiscard]] bool empty() const noexcept { return last_ == nullptr; }
  [[nodiscard]] Node& front() const noexcept { return *last_->next; }

  void push(Node& node) noexcept {
    if (empty()) {
      node.next = &node;
    } else {
      node.next = last_->next;
      last_->next = &node;
    }
    last_ = &node;
  }

  Node& pop() noexcept { return remove_after(*last_); }

  /// The oldest node that `accepts`, or null.
  template <class Predicate>
  [[nodiscard]] Node* find(Predicate accepts) const noexcept {
    Node* const before = find_before(accepts);
    return before ? before->next : nullptr;
  }

  /// Removes and returns the oldest node that `accepts`, or null.
  template <class Predicate>
  Node* take(Predicate accepts) noexcept {
    Node* const before = find_before(accepts);
    return before ? &remove_after(*before) : nullptr;
  }

  bool remove(const Node& node) noexcept {
    return take([&](const Node& candidate) { return &candidate == &node; }) != nullptr;
  }

  /// Visits every node, oldest first. `visit` must not change the queue.
  template <class Visitor>
  void for_each(Visitor visit) const {
    find_before([&](Node& node) {
      visit(node);
      return false;
    });
  }

private:
  template <class Predicate>
  Node* find_before(Predicate accepts) const noexcept {
    if (Node* before = last_) {
      do {
        if (accepts(*before->next))
          return before;
        before = before->next;
      } while (before != last_);
    }
    return nullptr;
  }

  Node& remove_after(Node& before) noexcept {
    Node& node = *before.next;
    if (&node == &before) {
      last_ = nullptr;
    } else {
      before.next = node.next;
      if (&node == last_)
        last_ = &before;
    }
    return node;
  }

  Node* last_ = nullptr;
};

} // namespace missive
