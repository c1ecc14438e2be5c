#include "mpi_shim/fortran/sections/sections.hpp"

#include "mpi_shim/fortran/library/arguments.hpp"

#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <vector>

namespace missive::fortran {

static_assert(std::is_same_v<MPI_Datatype, MPI_Fint>, "handles are passed on without conversion");

class sections::copies final : public escort {
public:
  /// Null without memory. While a call `is_pending`, the program may use the elements that it
  /// doesn't, so the copy has a second half that shows what the call has changed.
  void* add(const shape& section, access use, bool is_pending) noexcept {
    const bool compares = is_pending && use == access::written;
    std::unique_ptr<std::byte[]> memory(new (std::nothrow)
                                            std::byte[section.bytes() * (compares ? 2 : 1)]);
    if (!memory)
      return nullptr;
    std::byte* const original = compares ? memory.get() + section.bytes() : nullptr;
    entries_.push_back({section, use, std::move(memory), original});
    entries_.back().fill();
    return entries_.back().packed.get();
  }

  void before_start() noexcept override {
    for (const entry& each : entries_)
      each.fill();
  }

  void after_finish() noexcept override {
    for (const auto& [section, use, packed, original] : entries_) {
      if (original != nullptr)
        section.scatter_changes(packed.get(), original);
      else if (use == access::written)
        section.scatter(packed.get());
    }
  }

private:
  struct entry {
    void fill() const noexcept {
      section.gather(packed.get());
      if (original != nullptr)
        std::memcpy(original, packed.get(), section.bytes());
    }

    shape section;
    access use;
    std::unique_ptr<std::byte[]> packed;
    std::byte* original;
  };

  std::vector<entry> entries_;
};

void* sections::first_element(const shape& array) noexcept {
  has_gaps(array);
  return array.address();
}

void* sections::contiguous(const shape& array, const char* name) noexcept {
  if (has_gaps(array))
    refuse(MPI_ERR_BUFFER, name, "is an array section with gaps, but this call keeps its address");
  return array.address();
}

void* sections::copy(const shape& array, access use) noexcept {
  if (!has_gaps(array))
    return array.address();
  if (copies_ == nullptr)
    copies_ = new copies;
  void* const address = copies_->add(array, use, request_ != nullptr);
  if (address == nullptr)
    refuse(MPI_ERR_NO_MEM, "an array section", "has gaps, and there is no memory for a copy of it");
  return address;
}

void* sections::describe_elements(const shape& array, const char* name, access use, MPI_Count count,
                                  MPI_Fint*& datatype) {
  if (!has_gaps(array) || count <= 0 || *datatype == MPI_DATATYPE_NULL)
    return array.address();
  MPI_Count size = 0;
  code_ = PMPI_Type_size_c(*datatype, &size);
  if (!is_usable() || size == 0)
    return array.address();
  MPI_Aint start = 0;
  MPI_Aint extent = 0;
  MPI_Aint true_start = 0;
  MPI_Aint true_extent = 0;
  PMPI_Type_get_extent(*datatype, &start, &extent);
  PMPI_Type_get_true_extent(*datatype, &true_start, &true_extent);

  const MPI_Aint reach = (count - 1) * extent;
  if (true_start + std::min<MPI_Aint>(reach, 0) < 0 ||
      true_start + true_extent + std::max<MPI_Aint>(reach, 0) >
          static_cast<MPI_Aint>(array.bytes())) {
    refuse(MPI_ERR_COUNT, name, "is an array section that is too small for its count and datatype");
  } else if (true_start == 0 && true_extent == extent && array.is_tiled_by(extent)) {
    types_[type_count_] = array.describe(count, *datatype, extent);
    datatype = &types_[type_count_++];
  } else if (request_ != nullptr) {
    return copy(array, use);
  } else {
    refuse(MPI_ERR_TYPE, name,
           "is an array section whose gaps fall inside its datatype; pass the whole array with a "
           "datatype that skips them");
  }
  return array.address();
}

void sections::finish(MPI_Fint* ierror) {
  for (int index = 0; index < type_count_; ++index)
    PMPI_Type_free(&types_[index]);
  std::unique_ptr<copies> made(copies_);
  if (made && request_ == nullptr)
    made->after_finish();
  else if (made && code_ == MPI_SUCCESS)
    missive_fortran_escort(request_, made.release());
  report(ierror, code_);
}

bool sections::has_gaps(const shape& array) noexcept {
  if (array.is_foreign())
    refuse(MPI_ERR_BUFFER, "the buffer",
           "comes from an mpi_f08 that was not compiled by gfortran. Rebuild the program with "
           "Missive's mpifort");
  return is_usable() && !array.is_contiguous();
}

void sections::refuse(int error_class, const char* name, const char* reason) noexcept {
  if (is_usable())
    code_ = missive_fortran_raise(call_, error_class, (std::string(name) + " " + reason).c_str());
}

} // namespace missive::fortran
