/* How one shard's threads sleep and wake: rank_actor::sleep, shard, sleepers, background_thread,
 * doorbell, and the flags of the shared-memory channel. ownership.pml justifies the mutex here.
 *
 * The peer publishes frames and room with plain stores, which linger in its store buffer until it
 * uses a locked instruction or is fenced from outside. A lost wake-up or nudge shows as an invalid
 * end state. One scenario macro is set, and each WITHOUT_ macro leaves a step out.
 */

#if defined(MESSAGES)     /* A thread waits for frames. */
#define FRAMES 2
#define RELEASES 0
#define WAITERS 2
#elif defined(ROOM)       /* A thread waits for room, which comes in two parts. */
#define FRAMES 0
#define RELEASES 2
#define WAITERS 2
#elif defined(RENDEZVOUS) /* The program computes, and the peer needs its frames handled. */
#define FRAMES 3
#define RELEASES 0
#define WAITERS 0
#elif defined(BACKLOG)    /* The program leaves a stalled send behind. */
#define FRAMES 1
#define RELEASES 2
#define WAITERS 0
#elif defined(COLLECTIVE) /* The program leaves a continuation behind, which needs all frames. */
#define FRAMES 3
#define RELEASES 0
#define WAITERS 0
#endif

/* Thread 1 waits for this. Thread 0 listens too, but what it awaits comes from another shard. */
#define GOAL(thread) (thread == 1 && received == FRAMES && !stalled)

/* This saves MESSAGES a frame, and most of its states. */
#define STARTS_POLLED (WAITERS > 0 && RELEASES == 0)

/* The channel, and the peer's store buffer. */
byte frames, room, buffered_frames, buffered_room;
bool polled = STARTS_POLLED, wants_room, calling;

/* The doorbell. A ticket is stale once `wakes_` has changed. */
bool rung, watched, nudged, parked;
bool in_bed[2], is_woken[2], in_futex[2], stale_ticket[2];
#define LISTENED (in_bed[0] || in_bed[1])

/* The shard. `attended` says that `polls_` differs from what the background thread saw last. */
bool owned, listed = STARTS_POLLED, stalled, suspended, attended;
bool endpoint_armed = !STARTS_POLLED, suspended_armed = true;
byte received;
#define ARMED (endpoint_armed && suspended_armed)

inline drain() {
  d_step {
    frames = frames + buffered_frames; buffered_frames = 0;
    room = room + buffered_room; buffered_room = 0
  }
}

/* Before a load: any number of the stores may have left the buffer by now. */
inline trickle(buffered, visible) {
  do
  :: buffered > 0 -> buffered--; visible++
  :: true -> break
  od
}

inline nudge() { d_step { nudged = true; parked = false } }

inline count_wake() { stale_ticket[0] = in_bed[0]; stale_ticket[1] = in_bed[1] }

inline ring() {
  if
  :: rung
  :: d_step { !rung -> rung = true }
     if
     :: LISTENED ->
        d_step { count_wake() }
        if
        :: d_step { in_futex[0] -> in_futex[0] = false }
        :: d_step { in_futex[1] -> in_futex[1] = false }
        :: !in_futex[0] && !in_futex[1]
        fi
     :: else ->
        if
        :: watched -> nudge()
        :: else
        fi
     fi
  fi
}

inline wake_if_satisfied(thread) {
  if
  :: in_bed[thread] && !is_woken[thread] && GOAL(thread) ->
     is_woken[thread] = true; count_wake(); in_futex[thread] = false
  :: else
  fi
}

inline tell_sleepers() {
  if
  :: d_step {
       LISTENED || watched;
#if WAITERS > 0 && !defined(WITHOUT_WAKING_THE_SATISFIED)
       wake_if_satisfied(1)
#endif
     }
     if
#ifndef WITHOUT_NUDGING_WHEN_DISARMED
     :: d_step { !ARMED -> watched = false } nudge()
#endif
     :: else
     fi
  :: else
  fi
}

inline flush() {
  atomic {
    stalled -> trickle(buffered_room, room); stalled = room < RELEASES; happened = happened || !stalled
  }
  endpoint_armed = endpoint_armed && (!stalled || wants_room)
}

inline answer_callers() {
  if
  :: calling ->
     calling = false; listed = true;
     /* Any ring may be the one after which the channel is polled. */
     if
     :: polled = true; endpoint_armed = false
     :: skip
     fi
  :: else
  fi
}

inline deliver() {
  trickle(buffered_frames, frames);
  /* The sink may stop after any frame. */
  do
  :: frames > 0 ->
     frames--; received++; happened = true;
     if
     :: break
     :: skip
     fi
  :: else -> break
  od;
  listed = polled || frames > 0;
  endpoint_armed = endpoint_armed && !listed
}

/* Sets `happened`. */
inline poll(by_program) {
  d_step { !owned -> owned = true; attended = attended || by_program; happened = rung; rung = false }
#if FRAMES > 0
  if
  :: atomic {
       happened -> answer_callers();
#ifdef WITHOUT_REPORTING_RINGS
       happened = false
#endif
     }
  :: else
  fi;
  if
  :: atomic { listed -> deliver() }
  :: else
  fi;
#elif defined(WITHOUT_REPORTING_RINGS)
  happened = false;
#endif
#if RELEASES > 0
  if
  :: flush()
  :: else
  fi;
#endif
  if
  :: happened -> tell_sleepers()
  :: else
  fi;
  d_step {
    if
    :: suspended && received == FRAMES -> suspended = false; happened = true
    :: else
    fi;
    owned = false
  }
}

inline arm() {
  d_step {
    !owned -> owned = true;
    needs_fence = polled || (stalled && !wants_room);
    polled = false; wants_room = wants_room || stalled
  }
  d_step {
#ifndef WITHOUT_MEMBARRIER
    if
    :: needs_fence -> drain()
    :: else
    fi;
#endif
    needs_fence = false; endpoint_armed = true; suspended_armed = true; owned = false
  }
}

inline start_stalled_send() {
  d_step { !owned -> owned = true; stalled = true }
  flush();
  if
  :: stalled -> nudge()
  :: else
  fi;
  tell_sleepers();
  owned = false
}

active proctype peer() {
  byte sent, released;
  do
  :: d_step { sent < FRAMES -> sent++; buffered_frames++ }
     if
     :: polled
     :: else ->
        if
        :: atomic { calling -> drain() }
        :: atomic { !calling -> drain(); calling = true } ring()
        fi
     fi;
#ifdef RENDEZVOUS
     /* Only a load, which drains nothing, unless the nudge is news. */
     if
     :: nudged
     :: else -> drain(); nudge()
     fi
#endif
  :: d_step { released < RELEASES -> released++; buffered_room++ }
     if
     :: wants_room -> atomic { drain(); wants_room = false } ring()
     :: else
     fi
  :: else -> break
  od
}

active proctype background() {
  bool on_duty, was_nudged, happened, needs_fence;
  do
  :: if
     :: on_duty
     :: else ->
        parked = !nudged;
end:    !parked
     fi;
     d_step { was_nudged = nudged; nudged = false }
     if
     :: d_step { attended && (was_nudged || LISTENED) -> attended = false; on_duty = true; was_nudged = false }
     :: else ->
        d_step { attended = false; was_nudged = false }
        poll(false);
        /* It may find the program back, or its turn over, once it has handled something. */
        if
        :: happened -> on_duty = true
        :: true ->
#ifndef WITHOUT_WATCHING
           d_step { !owned -> watched = stalled || suspended }
#endif
           arm();
#ifndef WITHOUT_POLLING_AGAIN
           poll(false);
#endif
           on_duty = happened || !ARMED
        fi;
        happened = false
     fi
  od
}

#if WAITERS > 0

proctype waiter(byte self) {
  bool happened, needs_fence;
  do
  :: GOAL(self) -> break
  :: else ->
     in_bed[self] = true;
     arm();
#ifndef WITHOUT_POLLING_AGAIN
     poll(true);
#endif
     if
     :: ARMED && !happened && !GOAL(self) ->
        if
        :: rung
        :: else ->
           in_futex[self] = !stale_ticket[self];
           if
           :: self == 0 ->
end:          !in_futex[self]
           :: else -> !in_futex[self]
           fi
        fi
     :: else
     fi;
     d_step { in_bed[self] = false; is_woken[self] = false; stale_ticket[self] = false; happened = false }
#ifndef WITHOUT_POLLING_AFTER_SLEEP
     if
     :: rung || !ARMED -> poll(true); happened = false
     :: else
     fi;
#endif
     if
     :: self == 0 -> break
     :: else
     fi
  od
}

init {
  bool happened;
#if RELEASES > 0
  start_stalled_send();
#endif
  atomic { happened = false; run waiter(0); run waiter(1) }
}

#else

active proctype program() {
  bool happened;
  byte calls;
#if defined(BACKLOG)
  start_stalled_send();
#elif defined(COLLECTIVE)
  d_step { !owned -> suspended = true; suspended_armed = false }
  nudge();
#endif
  /* It tests a few times, and then computes until the work has been done for it. */
  do
  :: calls < 2 -> calls++; poll(true)
  :: true -> break
  od;
#ifdef RENDEZVOUS
  received == FRAMES
#else
  !stalled && !suspended
#endif
}

#endif
