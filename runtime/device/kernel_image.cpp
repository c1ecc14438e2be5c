#include "runtime/device/region.hpp"

#if defined(MISSIVE_KERNELS)
asm(".pushsection .rodata\n"
    ".balign 16\n"
    "missive_kernel_image:\n"
    ".incbin \"" MISSIVE_KERNELS "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char missive_kernel_image[];
#else
constexpr const char* missive_kernel_image = nullptr;
#endif

namespace missive::device {

bool region::has_kernels() const noexcept {
  return place.is_device && place.owner != nullptr &&
         place.owner->load_kernels(missive_kernel_image);
}

} // namespace missive::device
