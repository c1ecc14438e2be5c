#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.hpp"

namespace missive::test {

int run_catch(int argc, char** argv) {
  return Catch::Session().run(argc, argv);
}

} // namespace missive::test
