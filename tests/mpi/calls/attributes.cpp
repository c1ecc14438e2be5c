#include "tests/mpi/support.hpp"

using namespace missive::test;

namespace {

/// The extra state of the callbacks. An attribute points to an int.
struct journal {
  ints deleted;
  int copy_result = MPI_SUCCESS;
  int delete_result = MPI_SUCCESS;
};

template <class Handle>
int copy_next(Handle /*object*/, int /*keyval*/, void* state, void* value, void* copy, int* flag) {
  *static_cast<int**>(copy) = static_cast<int*>(value) + 1;
  *flag = 1;
  return static_cast<journal*>(state)->copy_result;
}

template <class Handle>
int note_deletion(Handle /*object*/, int /*keyval*/, void* value, void* state) {
  auto& log = *static_cast<journal*>(state);
  if (log.delete_result == MPI_SUCCESS)
    log.deleted.push_back(*static_cast<int*>(value));
  return log.delete_result;
}

/// -1 if there is no such attribute.
template <class Getter, class Handle>
int value_of(Getter get, const Handle& object, int keyval) {
  int* value = nullptr;
  int found = -1;
  get(object, keyval, static_cast<void*>(&value), &found);
  return found != 0 ? *value : -1;
}

template <class Handle>
void check_life_cycle(Handle parent, auto duplicate, auto free, auto create_keyval,
                      auto free_keyval, auto set, auto get, auto erase) {
  journal log;
  ints values = series(6);
  int copied = MPI_KEYVAL_INVALID;
  int uncopied = MPI_KEYVAL_INVALID;
  create_keyval(copy_next<Handle>, note_deletion<Handle>, &copied, &log);
  create_keyval(nullptr, note_deletion<Handle>, &uncopied, &log);
  Handle original{};
  Handle copy{};
  duplicate(parent, &original);
  CHECK(value_of(get, original, copied) == -1);
  set(original, copied, values.data());
  set(original, copied, &values[1]);
  set(original, uncopied, &values[5]);

  duplicate(original, &copy);
  CHECK(value_of(get, copy, copied) == 2);
  CHECK(value_of(get, copy, uncopied) == -1);
  erase(copy, copied);
  CHECK(value_of(get, copy, copied) == -1);
  free(&copy);

  int alias = copied;
  free_keyval(&alias);
  free_keyval(&copied);
  free_keyval(&uncopied);
  CHECK(copied == MPI_KEYVAL_INVALID);
  free(&original);
  CHECK(log.deleted == ints{0, 2, 5, 1});
}

} // namespace

TEST_CASE("attributes are copied and deleted through their callbacks") {
  check_life_cycle(MPI_COMM_WORLD, MPI_Comm_dup, MPI_Comm_free, MPI_Comm_create_keyval,
                   MPI_Comm_free_keyval, MPI_Comm_set_attr, MPI_Comm_get_attr,
                   MPI_Comm_delete_attr);
  check_life_cycle(MPI_COMM_WORLD, MPI_Comm_dup, MPI_Comm_free, MPI_Keyval_create, MPI_Keyval_free,
                   MPI_Attr_put, MPI_Attr_get, MPI_Attr_delete);
  check_life_cycle(MPI_INT, MPI_Type_dup, MPI_Type_free, MPI_Type_create_keyval,
                   MPI_Type_free_keyval, MPI_Type_set_attr, MPI_Type_get_attr,
                   MPI_Type_delete_attr);
}

TEST_CASE("a failed callback fails its call and loses nothing") {
  journal log{{}, MPI_ERR_OTHER, MPI_ERR_UNKNOWN};
  ints values{7, 8};
  int shared = MPI_KEYVAL_INVALID;
  int failing = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &shared, nullptr);
  MPI_Comm_create_keyval(copy_next<MPI_Comm>, note_deletion<MPI_Comm>, &failing, &log);
  {
    const scratch_comm comm(MPI_COMM_SELF);
    MPI_Comm_set_attr(comm, shared, values.data());
    CHECK(value_of(MPI_Comm_get_attr, scratch_comm(MPI_Comm{comm}), shared) == 7);
    MPI_Comm_set_attr(comm, failing, values.data());
    MPI_Comm handle = comm;
    CHECK_FAILS(MPI_Comm_free(&handle), MPI_ERR_UNKNOWN, "delete callback");
    CHECK(value_of(MPI_Comm_get_attr, handle, failing) == 7);
    CHECK_FAILS(MPI_Comm_dup(comm, &handle), MPI_ERR_OTHER, "copy callback");
    CHECK(handle == MPI_COMM_NULL);
    log.delete_result = MPI_SUCCESS;
  }
  CHECK(log.deleted == ints{7});
  MPI_Comm_free_keyval(&shared);
  MPI_Comm_free_keyval(&failing);
}

TEST_CASE("predefined attributes can be read but not changed") {
  const scratch_comm comm;
  const auto world = [](int keyval) { return value_of(MPI_Comm_get_attr, MPI_COMM_WORLD, keyval); };
  CHECK(world(MPI_APPNUM) == 0);
  CHECK(world(MPI_UNIVERSE_SIZE) > size_of());
  CHECK(world(MPI_IO) == MPI_ANY_SOURCE);
  CHECK(world(MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
  const int tag = world(MPI_TAG_UB);
  MPI_Status status;
  MPI_Sendrecv_replace(nullptr, 0, MPI_INT, right(), tag, left(), MPI_ANY_TAG, comm, &status);
  CHECK((tag >= 32767 && status.MPI_TAG == tag));
  CHECK_FAILS(MPI_Comm_set_attr(comm, MPI_TAG_UB, nullptr), MPI_ERR_KEYVAL, "predefined");

  int keyval = MPI_KEYVAL_INVALID;
  MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &keyval, nullptr);
  CHECK_FAILS(MPI_Comm_delete_attr(comm, keyval), MPI_ERR_KEYVAL, "another kind of object");
  MPI_Type_free_keyval(&keyval);
}
