#pragma once

namespace missive {
class instance;
}

namespace missive::actors {

/// From now on large buffers get memory that peers can copy from and to directly.
void take_blocks_from(instance& runtime) noexcept;

} // namespace missive::actors
