#include "mpi_shim/collectives/movement.hpp"

namespace missive::mpi {
namespace {

void check_apart(const buffer& first, const buffer& second) {
  if (first.base == second.base && first.layout == second.layout && first.bytes != 0 &&
      second.bytes != 0) [[unlikely]]
    reject_aliased_buffers();
}

void check_own_block(const launcher& launch, const array& own, const blocks& all) {
  if (own && all && !launch.comm().is_inter())
    check_apart(own.data(), all(launch.rank()));
}

template <class Call>
void launch_rooted(const launcher& launch, const array& own, const blocks& all, int root) {
  check_own_block(launch, own, all);
  launch(Call{{own, all, root}});
}

} // namespace

void gather(const launcher& launch, const array& own, const blocks& all, int root) {
  launch_rooted<collectives::gather>(launch, own, all, root);
}

void gatherv(const launcher& launch, const array& own, const blocks& all, int root) {
  launch_rooted<collectives::gatherv>(launch, own, all, root);
}

void scatter(const launcher& launch, const blocks& all, const array& own, int root) {
  launch_rooted<collectives::scatter>(launch, own, all, root);
}

void scatterv(const launcher& launch, const blocks& all, const array& own, int root) {
  launch_rooted<collectives::scatterv>(launch, own, all, root);
}

void allgather(const launcher& launch, const array& own, const blocks& all) {
  check_own_block(launch, own, all);
  launch(collectives::allgather{own, all});
}

void alltoall(const launcher& launch, const blocks& outgoing, const blocks& incoming) {
  if (outgoing && outgoing.address == incoming.address && !launch.comm().is_inter()) [[unlikely]]
    check_apart(outgoing(launch.rank()), incoming(launch.rank()));
  launch(collectives::alltoall{outgoing, incoming});
}

} // namespace missive::mpi
