#include "tests/mpi/support.hpp"

namespace missive::test {

int rank_in(MPI_Comm comm) {
  int rank = -1;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = -1;
  MPI_Comm_size(comm, &size);
  return size;
}

int right() {
  return (rank_in() + 1) % size_of();
}
int left() {
  return (rank_in() + size_of() - 1) % size_of();
}

ints series(int count, int first) {
  ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

int count_of(const MPI_Status& status, MPI_Datatype type) {
  int count = -1;
  MPI_Get_count(&status, type, &count);
  return count;
}

int class_of(int code) {
  int error_class = -1;
  MPI_Error_class(code, &error_class);
  return error_class;
}

std::string text_of(int code) {
  std::string text(MPI_MAX_ERROR_STRING, '?');
  int length = -1;
  MPI_Error_string(code, text.data(), &length);
  return text.substr(0, length);
}

void check_failure(const char* call, int code, int expected_class, const std::string& text) {
  const std::string message = text_of(code);
  CAPTURE(call, message);
  CHECK(class_of(code) == expected_class);
  CHECK(message.find(text) != std::string::npos);
}

scratch_comm::scratch_comm(MPI_Comm parent) {
  MPI_Comm_dup(parent, &comm_);
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
}

scratch_comm::~scratch_comm() {
  MPI_Comm_free(&comm_);
}

} // namespace missive::test

// Errors are fatal by default, so the tests check only the return codes that should be errors.
int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  // With --abort, the first failure comes here instead of leaving the other ranks waiting.
  if (missive::test::run_catch(argc, argv) != 0)
    MPI_Abort(MPI_COMM_WORLD, 1);
  return MPI_Finalize();
}
