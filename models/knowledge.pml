/* ---- Races: one access is watched, and what is known of it spreads as happens-before does ---- */

#define OWN SETS /* the one lane of its set whose part of the access is watched */

int watch = -1; /* the step */
bool begun;     /* it has run */
bool signalled; /* a copy: its signal has been sent */
int own_write = -1; /* a write of a flag: the step of its value side */
int undecided;  /* the first of its conflicts that may still fail */
short knows[ROOM(SETS) + 1];
bool informed[ROOM(WARPS)]; /* some of its lanes may know something */
#if ROOM(FENCES)
short fenced[3 * (ROOM(SETS) + 1)]; /* by distance: what a relaxed write would release */
short heard[3 * (ROOM(SETS) + 1)];  /* likewise, what a fence would acquire */
#endif
short told[3 * ROOM(FLAG_WRITES)];

/* Values that do not outlast a d_step, but for the marks of what is watched and what has been reported. */
typedef Scratch {
    int agent; int next; int busy; int object;
    short member[34]; byte members;
    short news; short known; short loose;
    byte status; byte trouble; int detail; bool running; bool early; int slot;
    int class; int unit; int traits; byte warp; short set;
    int conflict_of[ROOM(CLASSES) + 1]; int watched_with[ROOM(CLASSES) + 1]; short lacked[ROOM(CONFLICTS) + 1];
    int said[ROOM(STEPS) + 1]; int tripped[ROOM(STEPS) + 1]; int tripped_by[ROOM(STEPS) + 1]
}
hidden Scratch my;
hidden int my_s, my_i, my_j, my_k, my_far; /* the step at hand, counters and a distance; `for` takes no field */

#define NOW(field) listed.field[my_s]
#define WARP_OF(s) listed.warp[s]
#define CTA_OF(s) model.cta[WARP_OF(s)]
#define DISTANCE(a, b) ((a) == (b) -> CTA : ((a) / CLUSTER_SIZE == (b) / CLUSTER_SIZE -> CLUSTER : GPU))
#define EACH_MEMBER my_i = 0; do :: my_i == my.members -> break :: else ->
#define DONE ; my_i++ od
#define MEMBER my.member[my_i]
#define HAS_OWN (my.members && my.member[my.members - 1] == OWN)

/* The sets of lanes that take a step. */
inline find_members(s) {
    my.members = 0;
    my_i = model.first_set[WARP_OF(s)];
    my_j = model.first_set[WARP_OF(s) + 1];
    do
    :: my_i == my_j -> break
    :: else ->
        my.member[my.members] = my_i;
        my.members = my.members + ((model.set_lanes[my_i] & listed.mask[s]) != 0);
        my_i++
    od;
    my.member[my.members] = OWN;
    my.members = my.members + (WARP_OF(s) == my.warp && (model.set_lanes[my.set] & listed.mask[s]) != 0)
}

inline watch_step() {
    watch = my_s;
    my.class = NOW(object);
    my.unit = classes.code[my.class] & 15;
    my.traits = classes.code[my.class] >> 4;
    my.warp = WARP_OF(my_s);
    informed[my.warp] = true;
    my.set = model.first_set[my.warp];
    do :: !(model.set_lanes[my.set] & NOW(mask)) -> my.set++ :: else -> break od;
    /* tcgen05's fences work through relaxed synchronization too. */
    my.loose = HAPPENED | WAITED | FLUSHED | ((my.traits & 3) == IN_TMEM -> RELEASED : 0);
    undecided = classes.rivals[my.class];
    for (my_i : undecided .. classes.rivals_end[my.class] - 1) {
        my.conflict_of[model.rival[my_i] >> 10] = my_i;
        my.watched_with[model.rival[my_i] >> 10] = my.class + 1
    }
}

/* The members learn of the watched access at first hand. */
inline learn(bits) {
    if
    :: my.traits & COLLECTIVE -> EACH_MEMBER knows[MEMBER] = knows[MEMBER] | bits DONE
    :: else -> knows[OWN] = knows[OWN] | (HAS_OWN -> bits : 0)
    fi
}

/* What the members lack under a conflict, less what has been reported of it. */
inline find_lack(c) {
    if
    :: classes.code[model.rival[c] >> 10] >> 4 & ONE_ACTION ->
        my.known = 0;
        EACH_MEMBER my.known = my.known | knows[MEMBER] DONE
    :: else ->
        my.known = ~NEVER;
        EACH_MEMBER my.known = my.known & (MEMBER == my.set && (model.rival[c] & SAME_LANE) -> -1 : knows[MEMBER]) DONE
    fi;
    my.news = (model.need[model.rival[c] & 255] | WANTED(model.rival[c] & 255)) & ~(my.known | my.lacked[c] | IF_HAPPENED)
}

inline take_access() {
    if
    :: my_s == watch -> begun = true; learn((my.unit != IN_ORDER -> ISSUED : (NOW(turn) -> COMPLETE & ~WAITED : COMPLETE)))
    :: else
    fi;
    my_k = my.conflict_of[NOW(object)];
    if
    :: my.watched_with[NOW(object)] == my.class + 1 && (my_s != watch || (model.rival[my_k] & WITHIN)) ->
        find_lack(my_k);
        my.news = ((model.need[model.rival[my_k] & 255] & IF_HAPPENED) && !(my.known & HAPPENED) -> 0 : my.news);
        my.lacked[my_k] = my.lacked[my_k] | my.news;
        my.detail = my.known & ~IF_HAPPENED;
        my.trouble = (!my.news -> FINE : (model.need[model.rival[my_k] & 255] & ~my.known -> RACE : HABIT))
    :: else
    fi;
    /* Whoever knows of a later access of the same class knows of this one, and that has a watch of its own. */
    settled = begun && my_s != watch && NOW(object) == my.class && (my.unit != COPY || (knows[OWN] & ORDERED))
}

/* The watch is over when each rival has learnt enough or has run for the last time. */
inline settle() {
    do
    :: undecided == classes.rivals_end[my.class] -> settled = true; break
    :: else ->
        my_k = classes.last_use[model.rival[undecided] >> 10];
        if
        :: at[listed.agent[my_k]] <= my_k ->
            find_members(my_k);
            find_lack(undecided);
            if :: my.news -> break :: else fi
        :: else
        fi;
        undecided++
    od
}

#define UPGRADE(from, to) EACH_MEMBER knows[MEMBER] = knows[MEMBER] | (knows[MEMBER] & from -> to : 0) DONE

inline take_finish() {
    if
    :: !begun || NOW(turn) <= listed.turn[watch]
    :: else ->
        my_k = WARP_OF(my_s);
        if
        /* A warp waits for a load as a whole, whichever lanes use the result. */
        :: my_k == my.warp && my.unit == IN_ORDER && NOW(variant) == IN_ORDER -> UPGRADE(ORDERED, WAITED)
        :: my_k == my.warp && my.unit != IN_ORDER && (NOW(variant) == my.unit || (NOW(variant) == BULK_TARGET && my.unit == BULK_SOURCE)) ->
            learn((NOW(more) & BY_USE -> COMPLETE & ~WAITED : COMPLETE))
        :: my_k == my.warp && my.unit == COPY && (my.traits & MAP_READ) &&
           (NOW(variant) == BULK_SOURCE || NOW(variant) == BULK_TARGET) -> learn((COMPLETE & ~WAITED))
        :: my_k != my.warp && my.unit == WGMMA && (NOW(more) & WARPGROUP) &&
           my_k - model.index[my_k] % 4 == my.warp - model.index[my.warp] % 4 -> learn(COMPLETE)
        :: else
        fi
    fi
}

inline share(bits) {
    my.news = 0;
    EACH_MEMBER my.news = my.news | knows[MEMBER] DONE;
    EACH_MEMBER knows[MEMBER] = knows[MEMBER] | (my.news & bits) DONE
}

/* What the step tells a thread that is my_far away. `lenient` lets a scope that is too narrow do, and says so. */
inline tell(lenient) {
    my.news = 0;
    EACH_MEMBER
        my.news = my.news | (knows[MEMBER] & (!(NOW(ordering) & RELEASE) -> my.loose :
                                              (NOW(reach) >= my_far -> -1 : (lenient -> ~(SCOPED | SENT) : my.loose))));
#if ROOM(FENCES)
        my.news = my.news | (fenced[3 * MEMBER + my_far] & (NOW(reach) == WEAK -> 0 : (NOW(reach) >= my_far -> -1 : (lenient -> ~(SCOPED | SENT) : 0))))
#endif
    DONE;
    my.news = my.news & (my_far == CTA -> -1 : ~ACQUIRED)
}

#define UNACQUIRED (my.loose | PUBLISHED | SENT)

inline hear(message, lenient) {
    my.news = message & (NOW(reach) == WEAK -> my.loose : (NOW(reach) >= my_far -> -1 : (lenient -> ~SCOPED : UNACQUIRED)));
    EACH_MEMBER
#if ROOM(FENCES)
        heard[3 * MEMBER + my_far] = heard[3 * MEMBER + my_far] | (FENCES -> my.news : 0);
#endif
        knows[MEMBER] = knows[MEMBER] | (my.news & (NOW(ordering) & ACQUIRE -> -1 : UNACQUIRED))
    DONE
}

/* A commit releases what its thread knows; the signal of a copy vouches for that copy alone. */
inline tell_by_signal() {
    tell(false);
    my.news = my.news & (NOW(variant) == TENSOR_CORE -> -1 : my.loose);
    if
    :: begun && HAS_OWN && (my.unit == COPY -> !signalled : my.unit == NOW(variant)) ->
        my.news = my.news | COMPLETE;
        signalled = true
    :: else
    fi;
    my.news = my.news | ((my.traits & 3) == IN_TMEM && (my.news & ORDERED) -> RELEASED : 0)
}

#define COVERS_OWNER (!(NOW(more) & OWN_CTA) || my.traits >> 8 == 0 || my.traits >> 8 == CTA_OF(my_s) + 1)
#define COVERS_SPACE (!NOW(object) || (NOW(object) == (my.traits & 3) && COVERS_OWNER))

inline take_fence() {
    if
#if ROOM(FENCES)
    :: (NOW(variant) == MEMORY && COVERS_SPACE) || (NOW(variant) == MBARRIER_INIT && (my.traits & BARRIER_INIT)) ->
        EACH_MEMBER
            for (my_j : CTA .. NOW(reach)) {
                knows[MEMBER] = knows[MEMBER] | (NOW(ordering) & ACQUIRE -> heard[3 * MEMBER + my_j] : 0)
            };
            for (my_j : CTA .. NOW(reach)) {
                fenced[3 * MEMBER + my_j] = fenced[3 * MEMBER + my_j] | (NOW(ordering) & RELEASE -> knows[MEMBER] : 0)
            };
            /* Two fence.sc with a chain of signals between them are ordered, whichever threads signal. */
            my_j = (NOW(more) & SEQUENTIAL) && NOW(reach) == GPU && (my.traits & 3) == IN_GLOBAL;
            knows[MEMBER] = knows[MEMBER] | (my_j && (knows[MEMBER] & (ORDERED | FLUSHED)) -> FLUSHED | FLUSHED_NEAR | (COMPLETE & ~WAITED) : 0)
        DONE
#endif
    :: NOW(variant) == PROXY_ASYNC && COVERS_SPACE -> UPGRADE(ORDERED, (my.unit == IN_ORDER -> PROXIED | WAITED : PROXIED))
    :: NOW(variant) == TENSORMAP_RELEASE && (my.traits & 3) == IN_GLOBAL -> UPGRADE(ORDERED, RELEASED)
    :: NOW(variant) == TENSORMAP_ACQUIRE && (my.traits & 3) == IN_GLOBAL && (my.traits >> 8 == 0 || my.traits >> 8 == NOW(object)) ->
        UPGRADE(RELEASED, ACQUIRED)
    :: NOW(variant) == TCGEN05_BEFORE && (my.traits & 3) == IN_TMEM -> UPGRADE(ORDERED, RELEASED)
    :: NOW(variant) == TCGEN05_AFTER && (my.traits & 3) == IN_TMEM -> UPGRADE(RELEASED, (COMPLETE & ~WAITED | ACQUIRED))
    :: else
    fi
}

#define REACHES(s) (listed.reach[s] != WEAK && listed.reach[s] >= my_far)

inline pass_through_flag() {
    if
    :: NOW(more) & READS ->
        for (my_k : NOW(amount) .. NOW(tx) - 1) {
            my_far = DISTANCE(CTA_OF(my_s), model.writer[my_k]);
            my_j = told[3 * my_k + my_far];
            hear(my_j, false);
            /* Whoever observes a write comes after it, with no fence, if each is within the other's scope. */
            if
            :: own_write >= 0 && listed.tx[own_write] == my_k && REACHES(my_s) && REACHES(own_write) ->
                EACH_MEMBER knows[MEMBER] = knows[MEMBER] | COMPLETE DONE
            :: else
            fi
        }
    :: else
    fi;
    if
    :: NOW(more) & WRITES ->
        own_write = (begun && own_write < 0 && (my.traits & FLAG_WRITE) && HAS_OWN -> my_s : own_write);
        for (my_far : CTA .. GPU) {
            tell(false);
            /* One thread's fence.sc and, after a barrier, another's write make a release. */
            EACH_MEMBER my.news = my.news | ((knows[MEMBER] & FLUSHED_NEAR) && REACHES(my_s) -> COMPLETE & ~WAITED : 0) DONE;
            told[3 * NOW(tx) + my_far] = my.news & (my_far == CTA -> -1 : ~FLUSHED_NEAR)
        }
    :: else
    fi
}
