/*
 * cluster/membership/agreement.cpp: of any two decided maps, one follows from the other.
 *
 * A set of nodes is a mask. A proposal may reach any node at any time, or never. Each WITHOUT_ macro
 * takes a rule out, and spin must then find two maps that conflict.
 */

#define NODES 3
#define TERMS 3
#define PROPOSALS 5

#define bit_of(n) (1 << (n))
#define count(set) (((set) & 1) + (((set) >> 1) & 1) + (((set) >> 2) & 1))
#define is_majority(nodes, voters) (2 * count((nodes) & (voters)) > count(voters))
#define rank(p) (8 * made[p].term + made[p].version)

#ifdef WITHOUT_BOTH_MAJORITIES
#define is_quorum(n, nodes) is_majority(nodes, made[accepted[n]].voters)
#else
#define is_quorum(n, nodes) \
  (is_majority(nodes, made[accepted[n]].voters) && is_majority(nodes, before[n]))
#endif

#ifdef WITHOUT_RANK
#define is_up_to_date(candidate, voter) true
#else
#define is_up_to_date(candidate, voter) (asked_with[candidate] >= rank(accepted[voter]))
#endif

#ifdef WITHOUT_TERMS
#define is_current(p, n) true
#else
#define is_current(p, n) (made[p].term >= term[n])
#endif

typedef proposal {
  byte term, version, voters, voters_before;
  byte ancestors; /* itself among them */
  byte acceptors
}

proposal made[PROPOSALS];
byte proposals = 1, decided = 1, latest;
byte term[NODES], accepted[NODES], before[NODES], votes[NODES], asked_with[NODES];
bool leads[NODES];

inline enter(n, later) {
  term[n] = later;
  leads[n] = false;
  votes[n] = 0;
  asked_with[n] = 0
}

inline publish(n, new_voters) {
  made[proposals].term = term[n];
  made[proposals].version = made[accepted[n]].version + 1;
  made[proposals].voters = new_voters;
  made[proposals].voters_before = before[n];
  made[proposals].ancestors = made[accepted[n]].ancestors | bit_of(proposals);
  made[proposals].acceptors = bit_of(n);
  accepted[n] = proposals;
  proposals++
}

#define is_decided(p) (decided & bit_of(p))
#define may_propose (leads[self] && is_decided(accepted[self]) && proposals < PROPOSALS)

#define VOTE_FOR(n) \
  :: d_step { votes[n] != 0 && term[n] > term[self] && is_up_to_date(n, self) -> \
       enter(self, term[n]); votes[n] = votes[n] | bit_of(self) }

#define RECEIVE(p) \
  :: d_step { p < proposals && is_current(p, self) && rank(p) > rank(accepted[self]) -> \
       enter(self, made[p].term); accepted[self] = p; before[self] = made[p].voters_before; \
       made[p].acceptors = made[p].acceptors | bit_of(self) } \
  :: d_step { is_decided(p) && rank(p) >= rank(accepted[self]) -> \
       if :: made[p].term > term[self] -> enter(self, made[p].term) :: else fi; \
       accepted[self] = p; before[self] = made[p].voters }

proctype node(byte self) {
end:
  do
  :: d_step { term[self] < TERMS && ((made[accepted[self]].voters | before[self]) & bit_of(self)) ->
       enter(self, term[self] + 1); votes[self] = bit_of(self); asked_with[self] = rank(accepted[self]) }
  VOTE_FOR(0) VOTE_FOR(1) VOTE_FOR(2)
  :: d_step { votes[self] != 0 && is_quorum(self, votes[self]) && proposals < PROPOSALS ->
       enter(self, term[self]); leads[self] = true; publish(self, made[accepted[self]].voters) }
  :: d_step { may_propose -> publish(self, 7) }
  :: d_step { may_propose -> publish(self, 1) }
  :: d_step { may_propose -> publish(self, 6) }
  RECEIVE(1) RECEIVE(2) RECEIVE(3) RECEIVE(4)
  :: d_step { leads[self] && !is_decided(accepted[self]) && is_quorum(self, made[accepted[self]].acceptors) ->
       assert((made[accepted[self]].ancestors & bit_of(latest)) || (made[latest].ancestors & bit_of(accepted[self])));
       decided = decided | bit_of(accepted[self]);
       before[self] = made[accepted[self]].voters;
       latest = (made[accepted[self]].version > made[latest].version -> accepted[self] : latest) }
  od
}

init {
  atomic {
    made[0].term = 1; made[0].voters = 7; made[0].voters_before = 7; made[0].ancestors = 1;
    term[0] = 1; term[1] = 1; term[2] = 1;
    before[0] = 7; before[1] = 7; before[2] = 7;
    leads[0] = true;
    run node(0); run node(1); run node(2)
  }
}
