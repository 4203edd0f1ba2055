/*
 * cluster/replication: through every change of a chain, each of its copies holds every answered
 * write, and no call is answered that missed one which was answered before it began.
 *
 * A set of writes is a mask, and a copy passes on all that it has, which stands for both an update
 * and a snapshot. Members learn of epochs late, or skip them. Each WITHOUT_ macro takes a rule out,
 * and spin must then find a lost write.
 */

#define MEMBERS 3
#define EPOCHS 5
#define WRITES 3
#define NOBODY 3

typedef chain {
  byte at[4]; /* the primary first, and NOBODY after the last */
  byte newcomer /* the target has it as its primary, before the others */
}

chain chains[EPOCHS];
byte latest, writes, answered, stale;
byte known[MEMBERS], held[MEMBERS];
bool has_stopped[MEMBERS];
/* Each member's last message. It may be lost, or arrive late or twice. */
byte sent[MEMBERS], sent_in[MEMBERS], sent_to[MEMBERS] = NOBODY;

#define own chains[known[self]]
#define is_in(c, n) (c.at[0] == n || c.at[1] == n || c.at[2] == n)
#define after(c, n) (c.at[0] == n -> c.at[1] : (c.at[1] == n -> c.at[2] : NOBODY))
#define is_tail (is_in(own, self) && after(own, self) == NOBODY)
#define keeps_all(n) (n == NOBODY || (answered & ~held[n]) == 0)
#define is_level(n) (n == NOBODY || held[n] == held[self])

#ifdef WITHOUT_FENCING
#define is_of_own_epoch(n) true
#else
#define is_of_own_epoch(n) (sent_in[n] == known[self])
#endif

#ifdef WITHOUT_STOPPING
#define serves true
#else
#define serves (!has_stopped[self])
#endif

#ifdef WITHOUT_LEVELLING
#define is_ready true
#else
#define is_ready (is_level(own.at[1]) && is_level(own.at[2]) && is_level(own.newcomer) && known[own.newcomer] == known[self])
#endif

inline check() {
  assert((answered & stale) == 0);
  assert(keeps_all(chains[latest].at[0]) && keeps_all(chains[latest].at[1]) && keeps_all(chains[latest].at[2]))
}

inline answer_if_tail() {
  if :: is_tail -> answered = answered | held[self] :: else fi;
  check()
}

inline change(first, second, third, joining) {
  chains[latest + 1].at[0] = first;
  chains[latest + 1].at[1] = second;
  chains[latest + 1].at[2] = third;
  chains[latest + 1].newcomer = joining;
  latest++;
  check()
}

#define now chains[latest]
#define may_change (latest + 1 < EPOCHS)

#define RECEIVE(n) \
  :: d_step { sent_to[n] == self && is_of_own_epoch(n) && (sent[n] & ~held[self]) != 0 -> \
       held[self] = sent[n]; answer_if_tail() }

#define ADOPT(e) \
  :: d_step { known[self] < e && e <= latest -> known[self] = e; has_stopped[self] = false; \
       held[self] = (is_in(own, self) -> held[self] : 0) }

proctype member(byte self) {
end:
  do
  :: d_step { own.at[0] == self && serves && writes < WRITES ->
       stale = stale | ((answered & ~held[self]) != 0 -> 1 << writes : 0);
       held[self] = held[self] | (1 << writes); writes++; answer_if_tail() }
  :: d_step { after(own, self) != NOBODY ->
       sent[self] = held[self]; sent_in[self] = known[self]; sent_to[self] = after(own, self) }
  :: d_step { own.at[0] == self && own.newcomer != NOBODY ->
       sent[self] = held[self]; sent_in[self] = known[self]; sent_to[self] = own.newcomer }
  RECEIVE(0) RECEIVE(1) RECEIVE(2)
  ADOPT(1) ADOPT(2) ADOPT(3) ADOPT(4)
  :: d_step { own.at[0] == self && own.newcomer != NOBODY -> has_stopped[self] = true }
  :: d_step { may_change && known[self] == latest && has_stopped[self] && is_ready ->
       change(now.newcomer, now.at[0], now.at[1], NOBODY) }
  /* The leader drops any copy but the last, as a suspicion may be wrong, and names targets. */
  :: d_step { may_change && now.at[0] == self && now.at[1] != NOBODY -> change(now.at[1], now.at[2], NOBODY, NOBODY) }
  :: d_step { may_change && now.at[1] == self -> change(now.at[0], now.at[2], NOBODY, NOBODY) }
  :: d_step { may_change && now.at[2] == self -> change(now.at[0], now.at[1], NOBODY, NOBODY) }
  :: d_step { may_change && !is_in(now, self) -> change(now.at[0], now.at[1], now.at[2], self) }
  od
}

init {
  atomic {
    chains[0].at[0] = 0; chains[0].at[1] = 1; chains[0].at[2] = 2; chains[0].newcomer = NOBODY;
    run member(0); run member(1); run member(2)
  }
}
