// Many threads of every rank call MPI at once, in ways that the seed draws.

#include "tests/threads/harness.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

namespace missive::test {
namespace {

constexpr int threads = 4;

/// In ints: mostly one frame, sometimes eager pieces, and now and then a rendezvous.
int draw_length(dice& luck) {
  const int kind = luck.below(32);
  return 1 + luck.below(kind == 0 ? 50'000 : kind < 4 ? 5000 : 30);
}

ints sized_for(const MPI_Status& status) {
  int count = 0;
  MPI_Get_count(&status, MPI_INT, &count);
  return ints(count);
}

void finish(MPI_Request& request, dice& luck, MPI_Status* status = MPI_STATUS_IGNORE) {
  if (luck.below(4) != 0)
    MPI_Wait(&request, status);
  else
    for (int done = 0; done == 0;)
      MPI_Test(&request, &done, status);
}

bool was_cancelled(const MPI_Status& status) {
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

ints receive_by_matched_probe(int source, int tag, MPI_Comm comm, dice& luck, MPI_Status& status) {
  MPI_Message message = MPI_MESSAGE_NULL;
  if (luck.below(2) == 0)
    MPI_Mprobe(source, tag, comm, &message, &status);
  else
    for (int found = 0; found == 0;)
      MPI_Improbe(source, tag, comm, &found, &message, &status);
  ints data = sized_for(status);
  MPI_Mrecv(data.data(), static_cast<int>(data.size()), MPI_INT, &message, &status);
  return data;
}

/// A thread's messages to its namesake on the right, in bursts, must arrive whole and in order.
void stream_in_order(MPI_Comm comm, int thread) {
  dice lengths(thread);
  dice luck(thread + (threads * (rank() + 1)));
  for (int number = 0; number < 120;) {
    std::vector<ints> burst(1 + lengths.below(12));
    std::vector<MPI_Request> sends;
    for (ints& data : burst) {
      data = series(draw_length(lengths), number++);
      (luck.below(8) == 0 ? MPI_Issend : MPI_Isend)(data.data(), static_cast<int>(data.size()),
                                                    MPI_INT, right(), thread, comm,
                                                    &sends.emplace_back());
    }
    for (const ints& expected : burst) {
      const int source = luck.below(3) == 0 ? MPI_ANY_SOURCE : left();
      MPI_Status status;
      if (luck.below(3) == 0) {
        expect(receive_by_matched_probe(source, thread, comm, luck, status) == expected);
        continue;
      }
      ints data(expected.size());
      MPI_Request receive = MPI_REQUEST_NULL;
      MPI_Irecv(data.data(), static_cast<int>(data.size()), MPI_INT, source, thread, comm,
                &receive);
      finish(receive, luck, &status);
      expect(data == expected && status.MPI_SOURCE == left());
    }
    MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
  }
}

void order_on_one_communicator() {
  in_threads(threads, [](int thread) { stream_in_order(MPI_COMM_WORLD, thread); });
}

void order_when_sharded_by_tag() {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "mpi_assert_no_any_tag", "true");
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, hints, &comm);
  in_threads(threads, [&](int thread) { stream_in_order(comm, thread); });
  MPI_Comm_free(&comm);
  MPI_Info_free(&hints);
}

/// Gives each thread a duplicate of the world.
void with_a_communicator_each(void (*body)(MPI_Comm, int)) {
  std::array<MPI_Comm, threads> comms{};
  for (MPI_Comm& comm : comms)
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  in_threads(threads, [&](int thread) {
    body(comms[thread], thread);
    MPI_Comm_free(&comms[thread]);
  });
}

void order_on_streams() {
  with_a_communicator_each([](MPI_Comm parent, int thread) {
    MPIX_Stream own = MPIX_STREAM_NULL;
    MPIX_Stream_create(MPI_INFO_NULL, &own);
    MPI_Comm comm = MPI_COMM_NULL;
    MPIX_Stream_comm_create(parent, own, &comm);
    stream_in_order(comm, thread);
    MPI_Comm_free(&comm);
    MPIX_Stream_free(&own);
  });
}

/// Workers take anybody's messages: each exactly once, and each sender's in order.
void wildcards() {
  constexpr int each = 40;
  constexpr int senders = 2;
  std::vector<std::atomic<int>> seen(static_cast<std::size_t>(ranks()) * senders * each);
  std::atomic<int> unclaimed = static_cast<int>(seen.size());
  in_threads(senders + threads, [&](int thread) {
    dice luck(thread + (100 * rank()));
    if (thread < senders) {
      for (int sent = 0; sent < each * ranks(); ++sent) {
        const ints data = series(draw_length(luck), sent / ranks());
        MPI_Send(data.data(), static_cast<int>(data.size()), MPI_INT, sent % ranks(), thread,
                 MPI_COMM_WORLD);
      }
      return;
    }
    ints latest(static_cast<std::size_t>(ranks()) * senders, -1);
    ints room(50'000);
    while (unclaimed.fetch_sub(1, std::memory_order_relaxed) > 0) {
      MPI_Status status;
      ints data;
      if (luck.below(2) == 0) {
        data = receive_by_matched_probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, luck, status);
      } else {
        MPI_Recv(room.data(), static_cast<int>(room.size()), MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, &status);
        data.assign(room.begin(), room.begin() + std::ssize(sized_for(status)));
      }
      const int sender = (status.MPI_SOURCE * senders) + status.MPI_TAG;
      expect(data == series(static_cast<int>(data.size()), data[0]));
      expect(std::exchange(latest[sender], data[0]) < data[0]);
      seen[(sender * each) + data[0]].fetch_add(1, std::memory_order_relaxed);
    }
  });
  expect(std::ranges::all_of(seen, [](const auto& times) { return times == 1; }));
}

/// Both ends cancel at random. Exactly the sends that weren't cancelled arrive, in order.
void cancel() {
  constexpr int end_mark = -1;
  std::array<ints, threads> sent;
  std::array<ints, threads> received;
  in_threads(2 * threads, [&](int thread) {
    const int tag = thread / 2;
    dice luck(thread + (100 * rank()));
    const auto survives = [&](MPI_Request& request) {
      if (luck.below(2) == 0)
        std::this_thread::yield();
      if (luck.below(2) == 0)
        MPI_Cancel(&request);
      MPI_Status status;
      finish(request, luck, &status);
      return !was_cancelled(status);
    };
    MPI_Request request = MPI_REQUEST_NULL;
    if (thread % 2 == 0) {
      for (int number = 0; number < 80; ++number) {
        const ints data = series(draw_length(luck), number);
        MPI_Issend(data.data(), static_cast<int>(data.size()), MPI_INT, right(), tag,
                   MPI_COMM_WORLD, &request);
        if (survives(request))
          sent[tag].push_back(number);
      }
      MPI_Send(&end_mark, 1, MPI_INT, right(), tag, MPI_COMM_WORLD);
      return;
    }
    for (ints room(50'000); room[0] != end_mark;) {
      MPI_Irecv(room.data(), static_cast<int>(room.size()), MPI_INT, left(), tag, MPI_COMM_WORLD,
                &request);
      if (survives(request) && room[0] != end_mark)
        received[tag].push_back(room[0]);
    }
  });
  for (int tag = 0; tag < threads; ++tag) {
    ints claimed(80);
    MPI_Status status;
    MPI_Sendrecv(sent[tag].data(), static_cast<int>(sent[tag].size()), MPI_INT, right(), tag,
                 claimed.data(), 80, MPI_INT, left(), tag, MPI_COMM_WORLD, &status);
    claimed.resize(sized_for(status).size());
    expect(claimed == received[tag]);
  }
}

/// A thread that sleeps on a receive wakes when another cancels it.
void cancel_from_another_thread() {
  dice luck(0);
  for (int round = 0; round < 20; ++round) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(nullptr, 0, MPI_INT, left(), 0, MPI_COMM_WORLD, &request);
    const std::jthread canceller([request, delay = luck.below(2000)]() mutable {
      ::usleep(delay);
      MPI_Cancel(&request);
    });
    MPI_Status status;
    MPI_Wait(&request, &status);
    expect(was_cancelled(status));
  }
}

MPI_Comm create_somehow(MPI_Comm parent, int thread, int way) {
  MPI_Comm made = MPI_COMM_NULL;
  if (way == 0) {
    MPI_Comm_dup(parent, &made);
  } else if (way == 1) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup_with_info(parent, MPI_INFO_NULL, &made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else if (way == 2) {
    MPI_Comm_split(parent, 0, -rank(), &made);
  } else {
    MPI_Group everyone = MPI_GROUP_NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    if (way == 3)
      MPI_Comm_create(parent, everyone, &made);
    else
      MPI_Comm_create_group(MPI_COMM_WORLD, everyone, thread, &made);
    MPI_Group_free(&everyone);
  }
  return made;
}

/// Two communicators with one context would mix their sums.
void creation() {
  with_a_communicator_each([](MPI_Comm parent, int thread) {
    dice luck(thread);
    for (int round = 0; round < 25; ++round) {
      MPI_Comm made = create_somehow(parent, thread, luck.below(5));
      const int term = (1000 * thread) + round;
      const int length = draw_length(luck);
      ints sums(length, term);
      MPI_Request request = MPI_REQUEST_NULL;
      if (luck.below(2) == 0)
        MPI_Allreduce(MPI_IN_PLACE, sums.data(), length, MPI_INT, MPI_SUM, made);
      else
        MPI_Iallreduce(MPI_IN_PLACE, sums.data(), length, MPI_INT, MPI_SUM, made, &request);
      MPI_Comm_free(&made);
      finish(request, luck);
      expect(sums == ints(length, term * ranks()));
    }
  });
}

/// Some threads start requests, with datatypes that they free at once, and others complete them.
void handover() {
  constexpr int each = 100;
  struct errand {
    ints out;
    ints in;
    std::array<MPI_Request, 2> requests;
  };
  std::mutex mutex;
  std::deque<errand> errands;
  std::atomic<int> unclaimed = 2 * each;
  in_threads(2 + threads, [&](int thread) {
    dice luck(thread);
    for (int number = 0; thread < 2 && number < each; ++number) {
      const int length = draw_length(luck);
      errand next{series(length, number), ints(length), {}};
      MPI_Datatype type = MPI_DATATYPE_NULL;
      const std::array lengths{length / 2, length - (length / 2)};
      const std::array places{lengths[1], 0};
      MPI_Type_indexed(2, lengths.data(), places.data(), MPI_INT, &type);
      MPI_Type_commit(&type);
      MPI_Irecv(next.in.data(), 1, type, left(), thread, MPI_COMM_WORLD, next.requests.data());
      MPI_Isend(next.out.data(), 1, type, right(), thread, MPI_COMM_WORLD, &next.requests[1]);
      MPI_Type_free(&type);
      const std::scoped_lock lock(mutex);
      errands.push_back(std::move(next));
    }
    while (thread >= 2 && unclaimed.load() > 0) {
      std::unique_lock lock(mutex);
      if (errands.empty()) {
        lock.unlock();
        std::this_thread::yield();
        continue;
      }
      errand taken = std::move(errands.front());
      errands.pop_front();
      --unclaimed;
      lock.unlock();
      int first = 0;
      MPI_Waitany(2, taken.requests.data(), &first, MPI_STATUS_IGNORE);
      finish(taken.requests[1 - first], luck);
      expect(taken.in == taken.out);
    }
  });
}

/// Threads flood a shard until one more has had its turns on it, so starving that one hangs.
void no_starvation() {
  std::atomic<bool> is_over = false;
  in_threads(threads, [&](int thread) {
    for (int turn = 0; thread == 0 ? turn < 100 : !is_over.load(); ++turn) {
      int value = turn;
      MPI_Sendrecv_replace(&value, 1, MPI_INT, thread == 0 ? right() : rank(), thread,
                           thread == 0 ? left() : rank(), thread, MPI_COMM_WORLD,
                           MPI_STATUS_IGNORE);
      expect(value == turn);
    }
    is_over = true;
  });
}

/// One token visits many threads, so all but one wait, and a lost wake-up stops everything.
void relay() {
  constexpr int runners = 30;
  constexpr int laps = 5;
  in_threads(runners, [](int thread) {
    const bool is_last_rank = right() == 0;
    for (int lap = 0; lap < laps; ++lap) {
      const int leg = (lap * runners) + thread;
      int token = 0;
      if (leg != 0 || rank() != 0)
        MPI_Recv(&token, 1, MPI_INT, left(), thread, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      expect(token++ == (leg * ranks()) + rank());
      if (token < laps * runners * ranks())
        MPI_Send(&token, 1, MPI_INT, right(), is_last_rank ? (thread + 1) % runners : thread,
                 MPI_COMM_WORLD);
    }
  });
}

/// Threads fill partitions and read them, while one more waits for both requests.
void partitions() {
  constexpr int receivers = 10;
  dice luck(0);
  for (const int length : {1, 5000}) {
    const int senders = receivers * (1 + luck.below(length == 1 ? 500 : 4));
    const int share = senders / receivers * length;
    ints out(static_cast<std::size_t>(senders) * length);
    ints in(out.size());
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Request receive = MPI_REQUEST_NULL;
    MPI_Psend_init(out.data(), senders, length, MPI_INT, right(), 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &send);
    MPI_Precv_init(in.data(), receivers, share, MPI_INT, left(), 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &receive);
    for (int round = 0; round < 4; ++round) {
      std::array both{send, receive};
      MPI_Startall(2, both.data());
      in_threads(threads + 1, [&](int thread) {
        if (thread == threads) {
          MPI_Waitall(2, both.data(), MPI_STATUSES_IGNORE);
          return;
        }
        for (int part = thread; part < senders; part += threads) {
          const int first = part * length;
          std::ranges::copy(series(length, round + first), &out[first]);
          MPI_Pready(part, send);
        }
        for (int part = thread; part < receivers; part += threads) {
          for (int arrived = 0; arrived == 0;)
            MPI_Parrived(receive, part, &arrived);
          const int first = part * share;
          expect(std::ranges::equal(std::span(&in[first], share), series(share, round + first)));
        }
      });
    }
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
  }
}

/// A rank's messages to itself ring no doorbell, and must still bring its receive forward.
void partitions_for_a_sleeper() {
  const int out = 42;
  int in = 0;
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Request receive = MPI_REQUEST_NULL;
  MPI_Psend_init(&out, 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &send);
  MPI_Precv_init(&in, 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &receive);
  MPI_Start(&receive);
  const std::jthread sender([send]() mutable {
    ::usleep(50'000);
    MPI_Start(&send);
    MPI_Pready(0, send);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Request_free(&send);
  });
  MPI_Wait(&receive, MPI_STATUS_IGNORE);
  MPI_Request_free(&receive);
  expect(in == out);
}

} // namespace

std::span<const scenario> stress_scenarios() {
  static constexpr auto table = std::to_array<scenario>({
      {"order_on_one_communicator", order_on_one_communicator},
      {"order_when_sharded_by_tag", order_when_sharded_by_tag},
      {"order_on_streams", order_on_streams},
      {"wildcards", wildcards},
      {"cancel", cancel},
      {"cancel_from_another_thread", cancel_from_another_thread},
      {"creation", creation},
      {"handover", handover},
      {"no_starvation", no_starvation},
      {"relay", relay},
      {"partitions", partitions},
      {"partitions_for_a_sleeper", partitions_for_a_sleeper},
  });
  return table;
}

} // namespace missive::test
