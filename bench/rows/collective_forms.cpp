// Every collective in its blocking, nonblocking and persistent form, on doubles. SIZE is the bytes
// of one rank's block, and rank 0 is the root.

#include "bench/rows/buffer.hpp"
#include "bench/rows/catalog.hpp"

#include <array>
#include <functional>
#include <optional>
#include <vector>

/// Makes the call in the row's form.
#define IN_ITS_FORM(Name, name, ...)                                                               \
  use_form(MPI_##Name, MPI_I##name, MPI_##Name##_init, __VA_ARGS__)

namespace missive::bench {
namespace {

enum class collective : std::uint8_t {
  barrier,
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  reduce,
  allreduce,
  reduce_scatter,
  reduce_scatter_block,
  scan,
  exscan,
};

class collective_in_form : public numeric_row {
public:
  collective_in_form(const parameters& given, collective which)
      : numeric_row(given, has_blocks(which) ? world_size() : 1), which_(which), form_(given.form),
        length_(count() / static_cast<int>(sizeof(double))) {
    for (int other = 0; other < ranks(); ++other) {
      lengths_.push_back(length_);
      starts_.push_back(other * length_);
      byte_starts_.push_back(other * count());
      types_.push_back(MPI_DOUBLE);
    }
    choose_call();
  }
  ~collective_in_form() override {
    if (form_ == call_form::persistent)
      MPI_Request_free(&request_);
  }

  double run(long iterations) override {
    return time_each(iterations, [&] {
      out().produce();
      call_();
      in().consume();
    });
  }

  bool check(std::uint64_t stamp) override {
    for (int index = 0; const double found : numbers_of(in())) {
      const std::optional<origin> from = origin_of(index++);
      if (from && found != static_cast<double>(stamp + from->index) * from->weight)
        return false;
    }
    return true;
  }

private:
  /// Which element of the send buffers a result comes from, and the sum of their ranks' factors.
  struct origin {
    int index;
    int weight;
  };

  static bool has_blocks(collective which) {
    using enum collective;
    return (which >= gather && which <= alltoallw) || which == reduce_scatter ||
           which == reduce_scatter_block;
  }

  [[nodiscard]] std::optional<origin> origin_of(int index) const {
    using enum collective;
    const auto below = [](int end) { return end * (end + 1) / 2; };
    const auto only_if = [](bool is_set, origin from) {
      return is_set ? std::optional(from) : std::nullopt;
    };
    const int block = index / length_;
    const int within = index % length_;
    const int in_own_block = (rank() * length_) + within;
    if (which_ == bcast)
      return only_if(rank() != 0, {index, 1});
    if (which_ == gather || which_ == gatherv || which_ == allgather || which_ == allgatherv)
      return only_if(rank() == 0 || which_ >= allgather, {within, block + 1});
    if (which_ == scatter || which_ == scatterv)
      return only_if(block == 0, {in_own_block, 1});
    if (which_ == alltoall || which_ == alltoallv || which_ == alltoallw)
      return origin{in_own_block, block + 1};
    if (which_ == reduce || which_ == allreduce)
      return only_if(rank() == 0 || which_ == allreduce, {index, below(ranks())});
    if (which_ == reduce_scatter || which_ == reduce_scatter_block)
      return only_if(block == 0, {in_own_block, below(ranks())});
    const int summed = which_ == scan ? rank() + 1 : rank();
    return only_if(which_ != barrier && summed > 0, {index, below(summed)});
  }

  template <class... Arguments>
  void use_form(auto blocking, auto nonblocking, auto persistent, Arguments... arguments) {
    if (form_ == call_form::blocking) {
      call_ = [=] { blocking(arguments...); };
    } else if (form_ == call_form::nonblocking) {
      call_ = [=, this] {
        nonblocking(arguments..., &request_);
        MPI_Wait(&request_, MPI_STATUS_IGNORE);
      };
    } else {
      persistent(arguments..., MPI_INFO_NULL, &request_);
      call_ = [this] {
        MPI_Start(&request_);
        MPI_Wait(&request_, MPI_STATUS_IGNORE);
      };
    }
  }

  void choose_call() {
    void* const from = out().data();
    void* const to = in().data();
    const int each = length_;
    const int* const counts = lengths_.data();
    const int* const starts = starts_.data();
    MPI_Datatype type = MPI_DOUBLE;
    MPI_Comm all = MPI_COMM_WORLD;
    switch (which_) {
    case collective::barrier:
      return IN_ITS_FORM(Barrier, barrier, all);
    case collective::bcast:
      return IN_ITS_FORM(Bcast, bcast, rank() == 0 ? from : to, each, type, 0, all);
    case collective::gather:
      return IN_ITS_FORM(Gather, gather, from, each, type, to, each, type, 0, all);
    case collective::gatherv:
      return IN_ITS_FORM(Gatherv, gatherv, from, each, type, to, counts, starts, type, 0, all);
    case collective::scatter:
      return IN_ITS_FORM(Scatter, scatter, from, each, type, to, each, type, 0, all);
    case collective::scatterv:
      return IN_ITS_FORM(Scatterv, scatterv, from, counts, starts, type, to, each, type, 0, all);
    case collective::allgather:
      return IN_ITS_FORM(Allgather, allgather, from, each, type, to, each, type, all);
    case collective::allgatherv:
      return IN_ITS_FORM(Allgatherv, allgatherv, from, each, type, to, counts, starts, type, all);
    case collective::alltoall:
      return IN_ITS_FORM(Alltoall, alltoall, from, each, type, to, each, type, all);
    case collective::alltoallv:
      return IN_ITS_FORM(Alltoallv, alltoallv, from, counts, starts, type, to, counts, starts, type,
                         all);
    case collective::alltoallw:
      return IN_ITS_FORM(Alltoallw, alltoallw, from, counts, byte_starts_.data(), types_.data(), to,
                         counts, byte_starts_.data(), types_.data(), all);
    case collective::reduce:
      return IN_ITS_FORM(Reduce, reduce, from, to, each, type, MPI_SUM, 0, all);
    case collective::allreduce:
      return IN_ITS_FORM(Allreduce, allreduce, from, to, each, type, MPI_SUM, all);
    case collective::reduce_scatter:
      return IN_ITS_FORM(Reduce_scatter, reduce_scatter, from, to, counts, type, MPI_SUM, all);
    case collective::reduce_scatter_block:
      return IN_ITS_FORM(Reduce_scatter_block, reduce_scatter_block, from, to, each, type, MPI_SUM,
                         all);
    case collective::scan:
      return IN_ITS_FORM(Scan, scan, from, to, each, type, MPI_SUM, all);
    case collective::exscan:
      return IN_ITS_FORM(Exscan, exscan, from, to, each, type, MPI_SUM, all);
    }
  }

  collective which_;
  call_form form_;
  int length_;
  std::vector<int> lengths_;
  std::vector<int> starts_;
  std::vector<int> byte_starts_;
  std::vector<MPI_Datatype> types_;
  std::function<void()> call_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

template <collective Which>
constexpr row_kind named(std::string_view name) {
  return {name, make_row<collective_in_form, Which>, 8, any_ranks, "in any of the three forms"};
}

} // namespace

std::span<const row_kind> collective_form_rows() {
  using enum collective;
  static constexpr std::array table{
      named<barrier>("Barrier"),
      named<bcast>("Bcast"),
      named<gather>("Gather"),
      named<gatherv>("Gatherv"),
      named<scatter>("Scatter"),
      named<scatterv>("Scatterv"),
      named<allgather>("Allgather"),
      named<allgatherv>("Allgatherv"),
      named<alltoall>("Alltoall"),
      named<alltoallv>("Alltoallv"),
      named<alltoallw>("Alltoallw"),
      named<reduce>("Reduce"),
      named<allreduce>("Allreduce"),
      named<reduce_scatter>("Reduce_scatter"),
      named<reduce_scatter_block>("Reduce_scatter_block"),
      named<scan>("Scan"),
      named<exscan>("Exscan"),
  };
  return table;
}

} // namespace missive::bench
