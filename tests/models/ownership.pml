/* runtime/progress/ownership.cpp: one thread at a time runs a shard, and every command runs once.
 *
 * A thread enters by its bias with a plain store, which may linger in its store buffer. All other
 * stores are locked instructions, or come before one. A spinning thread is a blocked one here, so
 * a command that nobody runs shows as an invalid end state. Each WITHOUT_ macro leaves a step out.
 */

#define THREADS 3
#define NOBODY THREADS

byte biased_to = NOBODY;
bool locked;
bool posted[THREADS];
bool done[THREADS];
bool inside[THREADS];
chan store_buffer[THREADS] = [2] of { bool };

byte owners;
byte runs[THREADS];

inline drain(thread) {
  do
  :: nempty(store_buffer[thread]) -> store_buffer[thread] ? inside[thread]
  :: empty(store_buffer[thread]) -> break
  od
}

active proctype memory() {
end:
  do
  :: store_buffer[0] ? inside[0]
  :: store_buffer[1] ? inside[1]
  :: store_buffer[2] ? inside[2]
  od
}

inline command(of_thread) {
  d_step { owners++; assert(owners == 1) }
  d_step { runs[of_thread]++; owners-- }
}

inline fence_threads() {
#ifndef WITHOUT_MEMBARRIER
  atomic { drain(0); skip }
  atomic { drain(1); skip }
  atomic { drain(2); skip }
#endif
  skip
}

inline try_lock() {
  atomic { drain(self); has_lock = !locked; locked = true }
  if
  :: has_lock && biased_to != NOBODY ->
     d_step { other = biased_to; biased_to = NOBODY }
     fence_threads();
#ifndef WITHOUT_WAITING_FOR_THE_HOLDER
     !inside[other];
#endif
     other = 0
  :: else
  fi
}

inline unlock() {
  d_step {
    for (other : 0 .. THREADS - 1) { batch[other] = posted[other]; posted[other] = false }
    other = 0
  }
  do
  :: other < THREADS && batch[other] ->
     command(other);
     d_step { done[other] = true; batch[other] = false }
  :: d_step { other < THREADS && !batch[other] -> other++ }
  :: other == THREADS -> break
  od;
  /* Any streak may earn the bias. */
  if
  :: biased_to = self
  :: skip
  fi;
  d_step { locked = false; has_lock = false; other = 0 }
}

proctype thread(byte self, commands) {
  bool has_bias, has_lock;
  bool batch[THREADS];
  byte other;

  do
  :: commands == 0 -> break
  :: else ->
     store_buffer[self] ! true;
     has_bias = biased_to == self;
     if
     :: has_bias -> command(self)
     :: else
     fi;
     store_buffer[self] ! false;
     if
     :: has_bias
     :: else ->
        try_lock();
        if
        :: has_lock -> command(self); unlock()
        :: else ->
           posted[self] = true;
           do
           :: done[self] -> break
#ifndef WITHOUT_RETRYING_THE_LOCK
           :: !done[self] && !locked ->
              try_lock();
              if
              :: has_lock -> unlock()
              :: else
              fi
#endif
           od
        fi
     fi;
     atomic { assert(runs[self] == 1); runs[self] = 0; done[self] = false; has_bias = false; commands-- }
  od
}

init {
  atomic { run thread(0, 3); run thread(1, 1); run thread(2, 1) }
}
