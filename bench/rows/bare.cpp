// Bare loops between two ranks: what the hardware allows, with no MPI in the timed part.

#include "bench/rows/bare_links.hpp"
#include "bench/rows/catalog.hpp"
#include "bench/rows/window.hpp"

namespace missive::bench {
namespace {

template <class Link>
class bare_pingpong : public transfer_row {
public:
  using transfer_row::transfer_row;

  double run(long iterations) override {
    return time_pingpong(iterations, [&] { link_.send(0); }, [&] { link_.receive(0); });
  }

private:
  Link link_{{out(), in(), size(), static_cast<std::size_t>(rank())}};
};

/// Goes through as many buffers as the MPI stream does, but waits for no acknowledgement.
template <class Link>
class bare_stream : public one_way_row {
public:
  explicit bare_stream(const parameters& given) : one_way_row(given, window_length(given.size)) {}

  double run(long iterations) override {
    const auto step = [&, sends = rank() == 0, message = size(), end = out().bytes().size()] {
      if (sends)
        out().produce();
      for (std::size_t offset = 0; offset < end; offset += message)
        sends ? link_.send(offset) : link_.receive(offset);
      if (!sends)
        in().consume();
    };
    return time_each(iterations, step) / static_cast<double>(window_length(size()));
  }

private:
  Link link_{{out(), in(), size(), static_cast<std::size_t>(rank())}};
};

row_pointer make_bare_mapped(const parameters& given) {
  parameters shared = given;
  shared.memory = memory_kind::shared;
  return make_row<bare_pingpong<halves_link<mapped_copier>>>(shared);
}

} // namespace

std::span<const row_kind> bare_rows() {
  using kernel_link = halves_link<kernel_copier>;
  static constexpr auto table = std::to_array<row_kind>({
      {"bare_line", make_row<bare_pingpong<line_link>>, 8, 2, "ping-pong in one cache line"},
      {"bare_ring", make_row<bare_pingpong<ring_link>>, 8, 2, "ping-pong through pipelined rings"},
      {"bare_kernel", make_row<bare_pingpong<kernel_link>>, 1'500'000, 2,
       "ping-pong, each rank kernel-copies half"},
      {"bare_mapped", make_bare_mapped, 1'500'000, 2, "ping-pong, one copy in mapped memory"},
      {"bare_ring_stream", make_row<bare_stream<ring_link>>, 8, 2, "stream through a ring"},
      {"bare_kernel_stream", make_row<bare_stream<kernel_link>>, 24'000'000, 2,
       "stream, each rank kernel-copies half"},
      {"bare_tcp", make_row<bare_pingpong<socket_link>>, 8, 2, "ping-pong over TCP"},
      {"bare_tcp_stream", make_row<bare_stream<socket_link>>, 8, 2, "stream over TCP"},
  });
  return table;
}

} // namespace missive::bench
