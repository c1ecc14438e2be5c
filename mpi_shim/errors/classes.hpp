#pragma once

#include <mpi.h>

#include <array>

namespace missive::mpi {

/// Holds its text in place, so that the table needs no relocation when the library is loaded.
struct predefined_class {
  int value;
  std::array<char, 32> name;
  std::array<char, 48> meaning;
};

#define MISSIVE_CLASS(constant, meaning)                                                           \
  predefined_class {                                                                               \
    constant, {#constant}, {                                                                       \
      meaning                                                                                      \
    }                                                                                              \
  }

inline constexpr std::array predefined_classes{
    MISSIVE_CLASS(MPI_SUCCESS, "no error"),
    MISSIVE_CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    MISSIVE_CLASS(MPI_ERR_COUNT, "invalid count"),
    MISSIVE_CLASS(MPI_ERR_TYPE, "invalid datatype"),
    MISSIVE_CLASS(MPI_ERR_TAG, "invalid tag"),
    MISSIVE_CLASS(MPI_ERR_COMM, "invalid communicator"),
    MISSIVE_CLASS(MPI_ERR_RANK, "invalid rank"),
    MISSIVE_CLASS(MPI_ERR_ROOT, "invalid root"),
    MISSIVE_CLASS(MPI_ERR_GROUP, "invalid group"),
    MISSIVE_CLASS(MPI_ERR_OP, "invalid reduction operation"),
    MISSIVE_CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    MISSIVE_CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    MISSIVE_CLASS(MPI_ERR_ARG, "invalid argument"),
    MISSIVE_CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    MISSIVE_CLASS(MPI_ERR_TRUNCATE, "message truncated"),
    MISSIVE_CLASS(MPI_ERR_OTHER, "other error"),
    MISSIVE_CLASS(MPI_ERR_INTERN, "internal error"),
    MISSIVE_CLASS(MPI_ERR_IN_STATUS, "the error codes are in the statuses"),
    MISSIVE_CLASS(MPI_ERR_PENDING, "the request is still pending"),
    MISSIVE_CLASS(MPI_ERR_REQUEST, "invalid request"),
    MISSIVE_CLASS(MPI_ERR_ACCESS, "permission denied"),
    MISSIVE_CLASS(MPI_ERR_AMODE, "invalid access mode"),
    MISSIVE_CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    MISSIVE_CLASS(MPI_ERR_CONVERSION, "a data conversion function failed"),
    MISSIVE_CLASS(MPI_ERR_DUP_DATAREP, "the data representation already exists"),
    MISSIVE_CLASS(MPI_ERR_FILE_EXISTS, "the file already exists"),
    MISSIVE_CLASS(MPI_ERR_FILE_IN_USE, "the file is in use"),
    MISSIVE_CLASS(MPI_ERR_FILE, "invalid file handle"),
    MISSIVE_CLASS(MPI_ERR_INFO, "invalid info object"),
    MISSIVE_CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    MISSIVE_CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    MISSIVE_CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    MISSIVE_CLASS(MPI_ERR_IO, "input or output failed"),
    MISSIVE_CLASS(MPI_ERR_NAME, "no such service name"),
    MISSIVE_CLASS(MPI_ERR_NO_MEM, "out of memory"),
    MISSIVE_CLASS(MPI_ERR_NOT_SAME, "the ranks' arguments differ"),
    MISSIVE_CLASS(MPI_ERR_NO_SPACE, "no space left"),
    MISSIVE_CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    MISSIVE_CLASS(MPI_ERR_PORT, "invalid port name"),
    MISSIVE_CLASS(MPI_ERR_QUOTA, "quota exceeded"),
    MISSIVE_CLASS(MPI_ERR_READ_ONLY, "the file is read-only"),
    MISSIVE_CLASS(MPI_ERR_SERVICE, "invalid service name"),
    MISSIVE_CLASS(MPI_ERR_SPAWN, "cannot spawn processes"),
    MISSIVE_CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    MISSIVE_CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    MISSIVE_CLASS(MPI_ERR_WIN, "invalid window"),
    MISSIVE_CLASS(MPI_ERR_BASE, "invalid base address"),
    MISSIVE_CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    MISSIVE_CLASS(MPI_ERR_KEYVAL, "invalid keyval"),
    MISSIVE_CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    MISSIVE_CLASS(MPI_ERR_RMA_SYNC, "wrong synchronization of a window"),
    MISSIVE_CLASS(MPI_ERR_SIZE, "invalid size"),
    MISSIVE_CLASS(MPI_ERR_DISP, "invalid displacement"),
    MISSIVE_CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    MISSIVE_CLASS(MPI_ERR_RMA_RANGE, "the target memory is outside the window"),
    MISSIVE_CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached"),
    MISSIVE_CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    MISSIVE_CLASS(MPI_ERR_RMA_FLAVOR, "wrong flavor of window"),
    MISSIVE_CLASS(MPI_ERR_SESSION, "invalid session"),
    MISSIVE_CLASS(MPI_ERR_PROC_ABORTED, "a peer process has ended"),
    MISSIVE_CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value is too large for its parameter"),
    MISSIVE_CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    MISSIVE_CLASS(MPI_ERR_ABI, "the call conflicts with the ABI"),
    MISSIVE_CLASS(MPIX_ERR_PROC_FAILED, "a rank has died"),
    MISSIVE_CLASS(MPIX_ERR_PROC_FAILED_PENDING, "a rank has died; the request is still pending"),
    MISSIVE_CLASS(MPIX_ERR_REVOKED, "the communicator has been revoked"),
    MISSIVE_CLASS(MPI_T_ERR_MEMORY, "the tool interface is out of memory"),
    MISSIVE_CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface is not initialized"),
    MISSIVE_CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot be initialized"),
    MISSIVE_CLASS(MPI_T_ERR_INVALID_INDEX, "invalid index"),
    MISSIVE_CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item"),
    MISSIVE_CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid tool handle"),
    MISSIVE_CLASS(MPI_T_ERR_OUT_OF_HANDLES, "no more tool handles"),
    MISSIVE_CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "no more tool sessions"),
    MISSIVE_CLASS(MPI_T_ERR_INVALID_SESSION, "invalid tool session"),
    MISSIVE_CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    MISSIVE_CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable can no longer be set"),
    MISSIVE_CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    MISSIVE_CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written"),
    MISSIVE_CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
    MISSIVE_CLASS(MPI_T_ERR_INVALID_NAME, "no such variable or category"),
    MISSIVE_CLASS(MPI_T_ERR_INVALID, "invalid use of the tool interface"),
    MISSIVE_CLASS(MPI_T_ERR_NOT_SUPPORTED, "the tool interface doesn't support this"),
    MISSIVE_CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "not accessible at this time"),
};

#undef MISSIVE_CLASS

} // namespace missive::mpi
