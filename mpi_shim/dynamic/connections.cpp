#include "mpi_shim/dynamic/connections.hpp"

#include "mpi_shim/communicators/communicators.hpp"
#include "mpi_shim/requests/request_table.hpp"
#include "runtime/collectives/collectives.hpp"
#include "runtime/dynamic/names.hpp"
#include "runtime/dynamic/port_names.hpp"
#include "runtime/dynamic/ports.hpp"
#include "runtime/startup/environment.hpp"

namespace missive::mpi {
namespace {

static_assert(longest_port_name < MPI_MAX_PORT_NAME);

template <class Action>
auto blaming_port(const Action& action) try {
  return action();
} catch (const error& failure) {
  if (failure.code() != errc::peer_failed)
    throw;
  reject(MPI_ERR_PORT, "port_name: {}", failure.what());
}

std::chrono::seconds time_limit(hints wishes) {
  const std::optional<std::string> text = wishes.find("timeout");
  if (!text)
    return std::chrono::seconds(process.actor->options().tuning.connect_timeout);
  const int seconds = parse_number<int>(*text).value_or(0);
  if (seconds <= 0)
    fail(errc::invalid_argument, "info sets timeout to \"{}\", which is not a number of seconds",
         *text);
  return std::chrono::seconds(seconds);
}

} // namespace

comm_object& make_orphan(ref<communicator> team) {
  return handle_table<comm_object>::create(
      std::move(team), &to_object<errhandler_object>({MPI_ERRORS_ARE_FATAL, "errhandler"}));
}

void open_port(hints /*wishes*/, text_buffer name) {
  name.write(missive::open_port());
}

void close_port(std::string_view name) {
  blaming_port([&] { missive::close_port(name); });
}

void comm_accept(std::string_view name, hints /*wishes*/, int root, comm_object& comm,
                 MPI_Comm& made) {
  made = make_child_or_null(comm, blaming_port([&] { return accept_at(*comm.team, root, name); }));
}

void comm_connect(std::string_view name, hints wishes, int root, comm_object& comm,
                  MPI_Comm& made) {
  const auto reach = [&] { return call_named_port(name, time_limit(wishes)); };
  made = make_child_or_null(comm, blaming_port([&] { return meet(*comm.team, root, reach); }));
}

void comm_join(int socket, MPI_Comm& made) {
  made = handle_of(make_orphan(join_over(*process.actor, socket)));
}

void comm_disconnect(const owned<comm_object>& comm) {
  const ref<communicator> team = comm.target.team;
  const MPI_Comm handle = comm.handle;
  comm_free(comm);
  request_table::await_abandoned(handle);
  barrier(*team);
}

void publish_name(std::string_view service, hints /*wishes*/, std::string_view port_name) {
  if (port_name.size() >= MPI_MAX_PORT_NAME)
    reject(MPI_ERR_PORT, "port_name has {} characters, but at most {} fit", port_name.size(),
           MPI_MAX_PORT_NAME - 1);
  if (!publish_service(std::string(service), std::string(port_name)))
    reject(MPI_ERR_SERVICE, "\"{}\" is already published", service);
}

void unpublish_name(std::string_view service, hints /*wishes*/, std::string_view port_name) {
  if (!withdraw_service(std::string(service), std::string(port_name)))
    reject(MPI_ERR_SERVICE, "this job has not published \"{}\" with that port on this host",
           service);
}

void lookup_name(std::string_view service, hints /*wishes*/, text_buffer port_name) {
  const std::optional<std::string> found = find_service(std::string(service));
  if (!found)
    reject(MPI_ERR_NAME, "no running process has published \"{}\"", service);
  port_name.write(*found);
}

} // namespace missive::mpi
