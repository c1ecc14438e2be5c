#pragma once

// The libraries of other MPIs, and which of ours stands in for each. The auditor uses this too, so
// it needs nothing of the C library.

namespace missive::audit {

enum class library_role : unsigned char {
  /// MPI itself. A process can have only one.
  core,
  fortran,
  /// The C++ bindings, which most programs that name them never call.
  cxx,
  /// A part of that MPI's insides. Its own tools need the real one; a program that also names the
  /// core has it only from a linker's command line.
  internal,
};

struct mpi_library {
  /// What a program asks for.
  const char* name;
  const char* family;
  /// Our file, in the auditor's folder; null if we have none with this ABI.
  const char* stand_in;
  library_role role = library_role::core;
};

inline constexpr mpi_library mpi_libraries[] = {
    {"libmpi.so.12", "MPICH or Intel MPI", "libmpi.so.12"},
    {"libmpich.so.12", "MPICH", "libmpi.so.12"},
    {"libmpi.so.0", "MVAPICH", "libmpi.so.12"},
    {"libmpifort.so.12", "MPICH or Intel MPI", "libmpifort.so.12", library_role::fortran},
    {"libmpichfort.so.12", "MPICH", "libmpifort.so.12", library_role::fortran},
    {"libmpifort.so.0", "MVAPICH", "libmpifort.so.12", library_role::fortran},
    {"libmpicxx.so.12", "MPICH or Intel MPI", "libmpi.so.12", library_role::cxx},
    {"libmpichcxx.so.12", "MPICH", "libmpi.so.12", library_role::cxx},
    {"libmpicxx.so.0", "MVAPICH", "libmpi.so.12", library_role::cxx},

    {"libmpi_abi.so.1", "the MPI standard ABI", "libmpi_abi.so.1"},

    {"libmpi.so.40", "Open MPI", "libmpi.so.40"},
    {"libmpi_mpifh.so.40", "Open MPI", "libmpi_mpifh.so.40", library_role::fortran},
    {"libmpi_usempi.so.40", "Open MPI", "libmpi_mpifh.so.40", library_role::fortran},
    {"libmpi_usempi_ignore_tkr.so.40", "Open MPI", "libmpi_mpifh.so.40", library_role::fortran},
    {"libmpi_usempif08.so.40", "Open MPI", "libmpi_mpifh.so.40", library_role::fortran},
    {"libmpi_cxx.so.40", "Open MPI", "libmpi.so.40", library_role::cxx},
    {"libopen-pal.so.40", "Open MPI", "libmpi.so.40", library_role::internal},
    {"libopen-pal.so.80", "Open MPI", "libmpi.so.40", library_role::internal},
    {"libopen-rte.so.40", "Open MPI", "libmpi.so.40", library_role::internal},

    {"libmpi_abi.so.0", "a draft of the MPI standard ABI", nullptr},
    {"libmpi.so.20", "Open MPI 2", nullptr},
    {"libmpi.so.1", "Open MPI 1", nullptr},
    {"libmpich.so.10", "MPICH 3.0", nullptr},
    {"libmpi_cray.so.12", "Cray MPICH", nullptr},
    {"libmpi_ibm.so.3", "Spectrum MPI", nullptr},
};

/// All of the C++ bindings that we export: what including Open MPI 4's mpi.h imports by itself.
inline constexpr const char* idle_cxx_symbols[] = {"_ZN3MPI4CommC2Ev", "_ZN3MPI8Datatype4FreeEv",
                                                   "_ZN3MPI3Win4FreeEv"};

/// A library of ours that has the function NAME only to report an error also exports this + NAME.
inline constexpr const char* unserved_prefix = "missive_unserved_";

} // namespace missive::audit
