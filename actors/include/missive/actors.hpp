#pragma once

// CAF actors across the ranks of a job. docs/actors.md is the tutorial.

#include <missive/actors/atoms.hpp>
#include <missive/actors/buffer.hpp>
#include <missive/actors/gpu.hpp>
#include <missive/actors/job.hpp>
#include <missive/actors/mailbox.hpp>

#include <caf/all.hpp>
