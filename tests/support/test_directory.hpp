#pragma once

#include "transports/net/directory.hpp"

#include <memory>
#include <mutex>
#include <vector>

namespace missive::test {

/// Stands in for the launcher of a job whose ranks are all in this process.
struct address_book {
  explicit address_book(std::vector<unsigned> hosts_of_ranks)
      : hosts(std::move(hosts_of_ranks)), cards(hosts.size()), last_words(hosts.size()) {}

  [[nodiscard]] net::credentials credentials_of(peer_id rank) const {
    return {rank, static_cast<unsigned>(hosts.size()), net::siphash({}, {}),
            "/lib/" + std::to_string(rank), "1.0"};
  }

  /// Why `rank` wanted to end the job; empty if it didn't.
  [[nodiscard]] std::string complaint_of(peer_id rank) {
    const std::scoped_lock lock(mutex);
    return last_words[rank];
  }

  const std::vector<unsigned> hosts;
  std::mutex mutex;
  std::vector<std::string> cards;
  std::vector<std::string> last_words;
};

class test_directory final : public net::directory {
public:
  test_directory(std::shared_ptr<address_book> book, peer_id self) noexcept
      : book_(std::move(book)), self_(self) {}

  void publish(std::string_view card) override {
    const std::scoped_lock lock(book_->mutex);
    book_->cards[self_] = card;
  }
  std::string look_up(peer_id peer) override {
    const std::scoped_lock lock(book_->mutex);
    return book_->cards[peer];
  }
  [[nodiscard]] unsigned host_of(peer_id peer) const noexcept override {
    return book_->hosts[peer];
  }
  [[nodiscard]] std::string host_name(peer_id peer) const override {
    return "host" + std::to_string(host_of(peer));
  }
  void end_job(std::string_view reason) noexcept override {
    const std::scoped_lock lock(book_->mutex);
    if (book_->last_words[self_].empty())
      book_->last_words[self_] = reason;
  }

private:
  std::shared_ptr<address_book> book_;
  peer_id self_;
};

} // namespace missive::test
