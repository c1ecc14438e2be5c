#include "tests/support/catch.hpp"

int main(int argc, char** argv) {
  return missive::test::run_catch(argc, argv);
}
