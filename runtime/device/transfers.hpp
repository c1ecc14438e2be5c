#pragma once

#include "runtime/device/job.hpp"
#include "runtime/device/region.hpp"
#include "runtime/messaging.hpp"

// Where messaging.cpp sends the commands whose buffer is on a GPU.

namespace missive::device {

void start_send(request& promise, const recipient& to, const buffer& data, send_mode mode,
                order how = order::after_default_stream);

// `promise` holds its buffer already.
void start_receive(request& promise, selector from, order how = order::after_default_stream);
void start_receive(request& promise, shard& home, arrival& claimed);

} // namespace missive::device
