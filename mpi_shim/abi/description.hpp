#pragma once

// The MPI_Abi_ calls. Fortran's types are fixed here, with the sizes and truth values of gfortran,
// so a program can confirm them but not change them.

#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

[[nodiscard]] std::span<std::byte> to_logical(argument<void*> value, int size);

void abi_get_version(int& major, int& minor) noexcept;
[[nodiscard]] MPI_Info abi_get_info();
[[nodiscard]] MPI_Info abi_get_fortran_info();
void abi_set_fortran_info(info_object& info);
[[nodiscard]] bool abi_get_fortran_booleans(int size, std::span<std::byte> truth,
                                            std::span<std::byte> falsehood) noexcept;
void abi_set_fortran_booleans(int size, std::span<std::byte> truth, std::span<std::byte> falsehood);

} // namespace missive::mpi
