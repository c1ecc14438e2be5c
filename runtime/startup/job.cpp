#include "runtime/startup/job.hpp"
