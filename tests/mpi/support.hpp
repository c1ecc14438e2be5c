#pragma once

#include "tests/support/catch.hpp"

#include <mpi.h>

#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

/// In a template test case over `int` and `MPI_Count`: the function's form for that count type.
#define SIZED(function) missive::test::sized<TestType>(function, function##_c)

/// The call must fail with the class, and its message must hold the text.
#define CHECK_FAILS(call, expected_class, text)                                                    \
  missive::test::check_failure(#call, call, expected_class, text)

namespace missive::test {

using ints = std::vector<int>;

template <class Count, class Small, class Large>
auto sized(Small* small, Large* large) {
  if constexpr (std::is_same_v<Count, int>)
    return small;
  else
    return large;
}

/// `Small` beside `int` counts, and `Large` in a `_c` form.
template <class Count, class Small, class Large>
using by_width = std::conditional_t<std::is_same_v<Count, int>, Small, Large>;

int rank_in(MPI_Comm comm = MPI_COMM_WORLD);
int size_of(MPI_Comm comm = MPI_COMM_WORLD);
/// The neighbours in a ring of all ranks.
int right();
int left();

/// `count` numbers from `first` on.
ints series(int count, int first = 0);
int count_of(const MPI_Status& status, MPI_Datatype type = MPI_INT);
int class_of(int code);
std::string text_of(int code);
void check_failure(const char* call, int code, int expected_class, const std::string& text);

/// A duplicate of a communicator whose errors are returned.
class scratch_comm {
public:
  explicit scratch_comm(MPI_Comm parent = MPI_COMM_WORLD);
  scratch_comm(const scratch_comm&) = delete;
  scratch_comm& operator=(const scratch_comm&) = delete;
  ~scratch_comm();

  operator MPI_Comm() const { return comm_; }

private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

/// While it lasts, errors that belong to no communicator are returned.
struct returning_errors {
  returning_errors() { MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN); }
  ~returning_errors() { MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL); }
};

} // namespace missive::test
