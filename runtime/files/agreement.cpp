#include "runtime/files/agreement.hpp"

#include "runtime/collectives/vote.hpp"
#include "runtime/datatypes/constructors.hpp"

#include <array>
#include <cerrno>
#include <new>

namespace missive::files {

collectives::allreduce largest_of(std::span<std::int64_t> numbers) {
  // Never destroyed, since an exit handler may still close a file.
  static const datatype* const type = make_scalar(scalar::int64).detach();
  return {{numbers.data(), numbers.data(), numbers.size(), reduction(reduce_op::max, *type)}};
}

bool is_same_on_all(communicator& team, std::int64_t value) {
  std::array extremes{value, ~value};
  collectives::run(team, largest_of(extremes));
  return extremes[0] == ~extremes[1];
}

void share_from_first(communicator& team, void* data, std::size_t bytes) {
  collectives::run(team, collectives::broadcast{{data, bytes, &collectives::byte_type()}, 0});
}

int errno_of(function_ref<void()> work) noexcept {
  try {
    work();
    return 0;
  } catch (const io_error& failure) {
    return failure.number();
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  } catch (const std::exception&) {
    return EIO;
  }
}

void succeed_together(communicator& team, const storage& disk, std::string_view action,
                      function_ref<void()> work) {
  const int own = errno_of(work);
  // The lowest rank that failed wins, and brings its number along.
  std::int64_t worst = own != 0 ? (std::int64_t{team.size() - team.rank()} << 32) | own : 0;
  collectives::run(team, largest_of({&worst, 1}));
  if (own != 0)
    disk.fail_to(action, own);
  if (worst != 0)
    disk.fail_to(format("have rank {} {}", team.size() - (worst >> 32), action),
                 static_cast<int>(worst));
}

} // namespace missive::files
