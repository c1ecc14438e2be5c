// Ping-pong of doubles that aren't contiguous. Both sides use the same datatype.

#include "bench/rows/buffer.hpp"
#include "bench/rows/catalog.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

namespace missive::bench {
namespace {

/// A datatype, and the blocks of doubles that it should select.
struct layout {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::vector<int> starts;
  std::vector<int> lengths;

  void add(int start, int length) {
    starts.push_back(start);
    lengths.push_back(length);
  }

  [[nodiscard]] std::size_t extent() const {
    return static_cast<std::size_t>(starts.back() + lengths.back()) * sizeof(double);
  }
};

layout strided(int doubles) {
  constexpr int stride = 2;
  layout made;
  for (int index = 0; index < doubles; ++index)
    made.add(index * stride, 1);
  MPI_Type_vector(doubles, 1, stride, MPI_DOUBLE, &made.type);
  return made;
}

/// A cube's face, two cells deep, that cuts across the rows in memory.
layout halo_face(int doubles) {
  constexpr int depth = 2;
  const int edge = std::max(depth, static_cast<int>(std::sqrt(doubles / depth)));
  layout made;
  for (int line = 0; line < edge * edge; ++line)
    made.add(line * edge, depth);
  const std::array cube{edge, edge, edge};
  const std::array face{edge, edge, depth};
  const std::array corner{0, 0, 0};
  MPI_Type_create_subarray(3, cube.data(), face.data(), corner.data(), MPI_ORDER_C, MPI_DOUBLE,
                           &made.type);
  return made;
}

/// Blocks of 1 to 8 doubles with gaps of 1 to 8, in no regular order.
layout indexed(int doubles) {
  std::uint32_t state = 1;
  const auto draw = [&] {
    state = (state * 1664525U) + 1013904223U;
    return 1 + static_cast<int>(state >> 29U);
  };
  layout made;
  for (int start = 0; doubles > 0; doubles -= made.lengths.back()) {
    made.add(start, std::min(draw(), doubles));
    start += made.lengths.back() + draw();
  }
  MPI_Type_indexed(static_cast<int>(made.starts.size()), made.lengths.data(), made.starts.data(),
                   MPI_DOUBLE, &made.type);
  return made;
}

/// Records of a position, a velocity that isn't sent, and a mass.
layout records(int doubles) {
  constexpr int width = 7;
  constexpr int sent = 4;
  const int total = (doubles + sent - 1) / sent;
  layout made;
  for (int index = 0; index < total; ++index) {
    made.add(index * width, 3);
    made.add((index * width) + 6, 1);
  }
  const std::array lengths{3, 1};
  const std::array<MPI_Aint, 2> offsets{0, 6 * sizeof(double)};
  const std::array<MPI_Datatype, 2> types{MPI_DOUBLE, MPI_INT64_T};
  MPI_Datatype record = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), offsets.data(), types.data(), &record);
  MPI_Type_contiguous(total, record, &made.type);
  MPI_Type_free(&record);
  return made;
}

/// A vector of vectors of irregular blocks.
layout nested(int doubles) {
  constexpr int inner_count = 5;
  layout leaf = indexed(12);
  const int leaf_extent = static_cast<int>(leaf.extent() / sizeof(double));
  const int inner_extent = ((2 * inner_count) - 1) * leaf_extent;
  const int outer_count = (doubles / (12 * inner_count)) + 1;
  layout made;
  for (int outer = 0; outer < outer_count; ++outer)
    for (int inner = 0; inner < inner_count; ++inner)
      for (std::size_t block = 0; block < leaf.starts.size(); ++block)
        made.add((2 * outer * inner_extent) + (2 * inner * leaf_extent) + leaf.starts[block],
                 leaf.lengths[block]);
  MPI_Datatype middle = MPI_DATATYPE_NULL;
  MPI_Type_vector(inner_count, 1, 2, leaf.type, &middle);
  MPI_Type_vector(outer_count, 1, 2, middle, &made.type);
  MPI_Type_free(&middle);
  MPI_Type_free(&leaf.type);
  return made;
}

/// Makes, commits and frees an indexed datatype, and perhaps packs with it once.
class building : public row {
public:
  building(const parameters& given, bool packs)
      : doubles_(static_cast<int>(round_up(given.size, sizeof(double)) / sizeof(double))),
        shape_(indexed(doubles_)) {
    MPI_Type_free(&shape_.type);
    if (packs) {
      spread_.resize(static_cast<std::size_t>(shape_.starts.back()) + shape_.lengths.back());
      packed_.resize(static_cast<std::size_t>(doubles_));
    }
  }

  double run(long iterations) override {
    return time_each(iterations, [&] {
      MPI_Type_indexed(static_cast<int>(shape_.starts.size()), shape_.lengths.data(),
                       shape_.starts.data(), MPI_DOUBLE, &shape_.type);
      MPI_Type_commit(&shape_.type);
      bytes_ = 0;
      if (packed_.empty())
        MPI_Type_size(shape_.type, &bytes_);
      else
        MPI_Pack(spread_.data(), 1, shape_.type, packed_.data(),
                 doubles_ * static_cast<int>(sizeof(double)), &bytes_, MPI_COMM_WORLD);
      MPI_Type_free(&shape_.type);
    });
  }

  bool check(std::uint64_t /*stamp*/) override {
    return bytes_ == doubles_ * static_cast<int>(sizeof(double));
  }

private:
  int doubles_;
  layout shape_;
  std::vector<double> spread_;
  std::vector<double> packed_;
  int bytes_ = 0;
};

class typed_pingpong : public transfer_row {
public:
  typed_pingpong(const parameters& spanning, layout shape)
      : transfer_row(spanning, 1, sizeof(double)), shape_(std::move(shape)), theirs_(size()) {
    MPI_Type_commit(&shape_.type);
    std::ranges::fill(in().bytes(), std::byte{});
  }

  ~typed_pingpong() override { MPI_Type_free(&shape_.type); }

  double run(long iterations) override {
    return time_pingpong(
        iterations, [&] { MPI_Send(out().data(), 1, shape_.type, peer(), 0, MPI_COMM_WORLD); },
        [&] {
          MPI_Recv(in().data(), 1, shape_.type, peer(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        });
  }

  /// The blocks must hold the peer's data, and the gaps must still be zero.
  bool check(std::uint64_t stamp) override {
    fill(theirs_, seed_of(stamp, peer()));
    std::size_t gap = 0;
    for (std::size_t block = 0; block < shape_.starts.size(); ++block) {
      const auto start = static_cast<std::size_t>(shape_.starts[block]) * sizeof(double);
      std::memset(theirs_.data() + gap, 0, start - gap);
      gap = start + (static_cast<std::size_t>(shape_.lengths[block]) * sizeof(double));
    }
    return std::memcmp(theirs_.data(), in().data(), size()) == 0;
  }

private:
  layout shape_;
  std::vector<std::byte> theirs_;
};

template <layout (*Describe)(int)>
row_pointer make_typed(const parameters& given) {
  // Beyond this, the cube of a face has more doubles than an int can index.
  if (given.size > 8'000'000)
    throw std::invalid_argument("a datatype row moves at most 8000000 bytes");
  layout shape = Describe(static_cast<int>(round_up(given.size, sizeof(double)) / sizeof(double)));
  parameters spanning = given;
  spanning.size = shape.extent();
  return std::make_unique<typed_pingpong>(spanning, std::move(shape));
}

} // namespace

std::span<const row_kind> datatype_rows() {
  static constexpr auto table = std::to_array<row_kind>({
      {"strided", make_typed<strided>, 50'000, 2, "ping-pong of every other double"},
      {"halo", make_typed<halo_face>, 57'600, 2, "ping-pong of a cube's face"},
      {"indexed", make_typed<indexed>, 60'000, 2, "ping-pong of irregular short blocks"},
      {"struct", make_typed<records>, 60'000, 2, "ping-pong of two of each record's three fields"},
      {"nested", make_typed<nested>, 60'000, 2, "ping-pong of vectors of vectors of short blocks"},
      {"build_type", make_row<building, false>, 60'000, any_ranks, "Type_indexed, commit and free"},
      {"use_type_once", make_row<building, true>, 60'000, any_ranks, "the same, with one Pack"},
  });
  return table;
}

} // namespace missive::bench
