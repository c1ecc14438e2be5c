/* Usage: soak SECONDS FILE
 * Makes, uses and frees every kind of object over and over. Ten times on the way, each rank prints
 * its number, the rounds so far, its resident KiB, its descriptors and its mappings. */

#include <mpi.h>

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { most = 1 << 17, reports = 10, requests_at_once = 32 };

static int rank;
static int size;
static int sent[most];
static int received[most];

static void require(int holds) {
  if (!holds)
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static void messages(MPI_Comm team, int round, int count) {
  const int right = (rank + 1) % size;
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector((count + 1) / 2, 1, 2, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  sent[0] = round;
  MPI_Sendrecv(sent, 1, strided, right, round % 30000, received, count, MPI_INT, MPI_ANY_SOURCE,
               MPI_ANY_TAG, team, MPI_STATUS_IGNORE);
  require(received[0] == round);
  MPI_Type_free(&strided);

  MPI_Request requests[2 * requests_at_once];
  for (int index = 0; index < requests_at_once; ++index) {
    MPI_Issend(sent, 1, MPI_INT, right, (round + index) % 30000, team, &requests[index]);
    MPI_Recv_init(&received[index], 1, MPI_INT, MPI_ANY_SOURCE, (round + index) % 30000, team,
                  &requests[requests_at_once + index]);
  }
  MPI_Startall(requests_at_once, &requests[requests_at_once]);
  MPI_Waitall(2 * requests_at_once, requests, MPI_STATUSES_IGNORE);
  for (int index = 0; index < requests_at_once; ++index) {
    require(received[index] == round);
    MPI_Request_free(&requests[requests_at_once + index]);
  }
}

static void collectives(MPI_Comm team, int round, int count) {
  MPI_Request request = MPI_REQUEST_NULL;
  sent[count - 1] = round;
  MPI_Iallreduce(sent, received, count, MPI_INT, MPI_SUM, team, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  require(received[count - 1] == round * size);
  MPI_Alltoall(sent, count / size, MPI_INT, received, count / size, MPI_INT, team);
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(team, rank % 2, round, &part);
  MPI_Bcast(received, count, MPI_INT, 0, part);
  MPI_Comm_free(&part);
}

static void windows(MPI_Comm team, int round, int count) {
  const MPI_Aint bytes = count * (MPI_Aint)sizeof(int);
  int* memory = NULL;
  MPI_Win window = MPI_WIN_NULL;
  if (round % 2 == 0) {
    MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, team, (void*)&memory, &window);
  } else {
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, (void*)&memory);
    MPI_Win_create(memory, bytes, sizeof(int), MPI_INFO_NULL, team, &window);
  }
  sent[count - 1] = round;
  MPI_Win_fence(0, window);
  MPI_Put(sent, count, MPI_INT, (rank + 1) % size, 0, count, MPI_INT, window);
  MPI_Win_fence(0, window);
  require(memory[count - 1] == round);
  MPI_Win_free(&window);
  if (round % 2 != 0)
    MPI_Free_mem(memory);
}

static void files(MPI_Comm team, const char* path, int round, int count) {
  MPI_File file = MPI_FILE_NULL;
  const MPI_Offset place = rank * (MPI_Offset)sizeof sent;
  const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
  require(MPI_File_open(team, path, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  sent[count - 1] = round;
  MPI_File_write_at_all(file, place, sent, count, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, place, received, count, MPI_INT, MPI_STATUS_IGNORE);
  require(received[count - 1] == round);
  MPI_File_close(&file);
}

static void* synchronise(void* team) {
  MPI_Barrier(*(MPI_Comm*)team);
  return NULL;
}

static void threads_and_sessions(MPI_Comm team) {
  pthread_t thread = 0;
  require(pthread_create(&thread, NULL, synchronise, &team) == 0);
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group everyone = MPI_GROUP_NULL;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &everyone);
  MPI_Comm_create_from_group(everyone, "soak", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
  MPI_Barrier(made);
  MPI_Comm_free(&made);
  MPI_Group_free(&everyone);
  MPI_Session_finalize(&session);
  pthread_join(thread, NULL);
}

static void report(int round) {
  char line[4096];
  long kibibytes = 0;
  int descriptors = 0;
  int mappings = 0;
  FILE* const maps = fopen("/proc/self/smaps", "r");
  DIR* const open_files = opendir("/proc/self/fd");
  if (maps == NULL || open_files == NULL)
    abort();
  while (fgets(line, sizeof line, maps) != NULL) {
    if (line[0] == 'R' && line[1] == 's') {
      kibibytes += strtol(line + sizeof "Rss:", NULL, 10);
      ++mappings;
    }
  }
  while (readdir(open_files) != NULL)
    ++descriptors;
  (void)fclose(maps);
  closedir(open_files);
  printf("%d %d %ld %d %d\n", rank, round, kibibytes, descriptors, mappings);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  require(argc == 3);
  const double seconds = strtod(argv[1], NULL);
  const double start = MPI_Wtime();
  for (int round = 0, reported = 0; reported < reports; ++round) {
    const int count = 1 + (int)((round * 2654435761U) % (most >> (round % 17)));
    MPI_Comm team = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &team);
    messages(team, round, count);
    collectives(team, round, count);
    windows(team, round, count);
    threads_and_sessions(team);
    if (round % 16 == 0)
      files(team, argv[2], round, count);
    MPI_Comm_free(&team);

    int is_due =
        MPI_Wtime() - start > seconds * (reported + 1) / reports && round >= 100 * (reported + 1);
    MPI_Bcast(&is_due, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (is_due)
      report(round);
    reported += is_due;
  }
  MPI_Finalize();
  return 0;
}
