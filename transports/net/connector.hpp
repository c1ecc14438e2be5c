#pragma once

#include "transports/net/handshake.hpp"
#include "transports/net/sockets.hpp"

#include <deque>
#include <map>
#include <set>

namespace missive::net {

/// Makes a rank's connections: it answers calls, and calls the addresses of a peer, a little apart,
/// until one of them proves to be that peer. Of the sockets that two ranks then have for a line,
/// the lower rank picks the first, and says so with one byte. One thread uses it.
class connector {
public:
  using clock = std::chrono::steady_clock;

  class client {
  public:
    virtual void on_connection(line_name line, unique_fd socket) = 0;
    virtual void on_failure(std::string_view reason) noexcept = 0;

  protected:
    ~client() = default;
  };

  /// Sockets that haven't proved anything yet. Further callers wait in the kernel's queue.
  static constexpr std::size_t most_strangers = 64;

  /// Puts its sockets in `epoll`, each with its own number as the tag.
  connector(const credentials& own, directory& job, std::vector<listener> doors,
            std::chrono::seconds patience, int epoll, client& owner);

  void add_door(listener door);
  void dial(line_name line);
  void on_ready(int socket);

  /// Whether it needs `on_time` every few hundredths of a second.
  [[nodiscard]] bool is_busy() const noexcept {
    return !calls_.empty() || !strangers_.empty() || !doors_are_open_;
  }
  void on_time();

private:
  /// One of a peer's addresses.
  struct route {
    site place;
    clock::time_point next_try;
    std::string outcome = "no answer";
    int socket = -1;
    unsigned failures = 0;
    bool lacks_descriptor = false;
  };

  struct call {
    std::vector<route> routes;
    clock::time_point deadline;
    clock::time_point last_checked = clock::now();
    bool has_warned = false;
  };

  struct attempt {
    unique_fd socket;
    handshake proof;
    /// Set if this rank called.
    std::optional<line_name> wanted;
    clock::time_point since = clock::now();
    bool has_connected = false;
    /// Set once it is proven, while the other side has yet to pick it or to finish its question.
    std::optional<line_name> proven{};
    std::string question{};
  };

  void pursue(line_name line, call& wish);
  void try_route(line_name line, route& way);
  [[nodiscard]] bool is_overdue(line_name line, call& wish);
  void answer(const listener& door);
  [[nodiscard]] bool make_room();
  void open_doors(bool open);
  void on_proof(attempt& candidate);
  void on_choice(attempt& candidate);
  void on_question(attempt& enquirer);
  void establish(attempt& winner, line_name line);
  void forget(int socket);
  void hang_up(const call& wish);
  void drop(attempt& loser, std::string outcome, bool may_retry);

  const credentials& own_;
  directory& job_;
  std::vector<listener> doors_;
  std::chrono::seconds patience_;
  int epoll_;
  client& owner_;

  std::map<line_name, call> calls_;
  /// By socket.
  std::map<int, attempt> attempts_;
  /// The sockets of callers that are unproven, oldest first.
  std::deque<int> strangers_;
  std::set<line_name> established_;
  /// Where peers have answered before.
  std::set<ip_address> good_addresses_;
  bool doors_are_open_ = false;
  std::optional<clock::time_point> unable_to_answer_since_;
};

} // namespace missive::net
