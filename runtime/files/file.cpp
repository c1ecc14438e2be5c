#include "runtime/files/file.hpp"

#include "runtime/collectives/vote.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/files/agreement.hpp"

#include <array>
#include <numeric>
#include <vector>

namespace missive::files {

// Rank 0 goes first, since only one rank can create a file exclusively, and since the others must
// not find a file that it deletes just before the call.
file::file(communicator& parent, std::string_view name, const open_options& options)
    : team_(duplicate(parent)), disk_(name), pointer_(*team_),
      deletes_on_close_(options.deletes_on_close) {
  struct {
    std::int64_t fingerprint;
    std::int64_t failure;
    std::int64_t first_offset;
    block_name pointer;
  } first{options.fingerprint, 0, 0, {}};
  const bool leads = team_->rank() == 0;
  if (leads) {
    first.failure = errno_of([&] {
      if (deletes_on_close_)
        disk_.anchor();
      disk_.open(options.mode);
      first.pointer = pointer_.create();
      if (options.appends)
        pointer_.replace(first.first_offset = disk_.size());
    });
  }
  share_from_first(*team_, &first, sizeof first);
  if (first.failure != 0)
    disk_.fail_to("open", static_cast<int>(first.failure));
  pointer_.join(first.pointer);
  first_offset_ = first.first_offset;

  const auto follow = [&] { disk_.open({options.mode.reads, options.mode.writes}); };
  const bool differs = first.fingerprint != options.fingerprint;
  std::array<std::int64_t, 2> trouble{differs, leads ? 0 : errno_of(follow)};
  const bool failed_here = trouble[1] != 0;
  collectives::run(*team_, largest_of(trouble));
  if (trouble[0] != 0)
    throw mismatch_error("amode");
  if (trouble[1] != 0)
    disk_.fail_to(failed_here ? "open" : "have every rank open", static_cast<int>(trouble[1]));
  if (leads)
    pointer_.start_serving();
}

void file::wait_for_pending() {
  team_->actor().wait_until(only_shard(team_->identity().home_shard), [&] { return pending == 0; });
}

void file::on_first_rank(std::string_view action, function_ref<void()> work) {
  std::int64_t failure = team_->rank() == 0 ? errno_of(work) : 0;
  share_from_first(*team_, &failure, sizeof failure);
  if (failure != 0)
    disk_.fail_to(action, static_cast<int>(failure));
}

void file::close(bool flushes) {
  wait_for_pending();
  std::exception_ptr failure;
  try {
    succeed_together(*team_, disk_, "close", [&] {
      if (flushes && !deletes_on_close_)
        disk_.flush();
      disk_.close();
    });
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  if (team_->rank() == 0)
    pointer_.stop_serving();
  if (deletes_on_close_) {
    on_first_rank("delete", [&] {
      // The program, or the close of another handle, may have been first.
      if (const int number = errno_of([&] { disk_.remove(); }); number != 0 && number != ENOENT)
        disk_.fail_to("delete", number);
    });
  }
  if (failure)
    std::rethrow_exception(failure);
}

void file::require_same(std::string_view argument, std::int64_t value) {
  wait_for_pending();
  if (!is_same_on_all(*team_, value))
    throw mismatch_error(argument);
}

void file::resize(std::int64_t bytes) {
  require_same("size", bytes);
  on_first_rank("resize", [&] { disk_.resize(bytes); });
}

void file::preallocate(std::int64_t bytes) {
  require_same("size", bytes);
  on_first_rank("reserve room for", [&] { disk_.preallocate(bytes); });
}

// Other ranks may have written this one's bytes, so it waits for their flushes too.
void file::sync() {
  wait_for_pending();
  succeed_together(*team_, disk_, "flush", [&] { disk_.flush(); });
}

void file::set_atomic(bool atomic) {
  require_same("flag", atomic ? 1 : 0);
  is_atomic_ = atomic;
}

std::int64_t file::advance_shared_in_order(std::int64_t distance) {
  const datatype& bytes = collectives::byte_type();
  const bool leads = team_->rank() == 0;
  std::vector<std::int64_t> places(leads ? team_->size() : 0);
  const collectives::rooted_arguments exchanged{
      {&distance, sizeof distance, &bytes},
      leads ? collectives::blocks::regular(places.data(), sizeof distance, bytes)
            : collectives::blocks{},
      0};
  collectives::run(*team_, collectives::gather{exchanged});
  if (leads)
    std::exclusive_scan(places.begin(), places.end(), places.begin(),
                        pointer_.advance(std::reduce(places.begin(), places.end())));
  collectives::run(*team_, collectives::scatter{exchanged});
  return distance;
}

file::pointer_move file::move_shared(function_ref<std::int64_t(std::int64_t)> choose) {
  struct {
    pointer_move moved;
    std::int64_t failure;
  } result{};
  if (team_->rank() == 0) {
    result.failure = errno_of([&] {
      result.moved.from = pointer_.advance(0);
      result.moved.to = choose(result.moved.from);
      if (result.moved.to >= 0)
        pointer_.replace(result.moved.to);
    });
  }
  share_from_first(*team_, &result, sizeof result);
  if (result.failure != 0)
    disk_.fail_to("move the shared pointer of", static_cast<int>(result.failure));
  return result.moved;
}

} // namespace missive::files
