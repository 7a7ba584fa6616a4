// A19, lock-step-warps, and A26, converged-lanes. The lanes of a warp meet, some take a detour, and then all take two
// steps that are right only if no lane starts the second before every lane has taken the first.
#include "trial.cuh"

enum Steps {
    VOLATILE_EXCHANGE, // A19: each lane writes its word and reads another's
    ARRIVE_THEN_TEST,  // A26: lane 0 completes a phase, and all lanes test it
    WAIT_THEN_ARRIVE,  // A26: all lanes wait for a phase, and lane 0 completes the next, which hides it
    SET_THEN_READ,     // A26: lane 0 sets a flag, and all lanes read it
    READ_THEN_SET,     // A26: all lanes read a flag, and lane 0 changes it
};
enum Detour {
    STRAIGHT,
    WITHIN_BRANCH, // half of the lanes take both steps, in one arm
    AFTER_BRANCH,  // the slow lanes load and compute
    AFTER_LOOP,    // the count of turns differs by lane
    AFTER_SLEEP,
    AFTER_FLAG_SPIN, // the slow lanes wait for another warp
    AFTER_MBAR_WAIT,
    AFTER_SIDE_EXIT, // the slow arm has a way past the steps, never taken, so the arms need not join before them
    IN_BOTH_ARMS,    // each arm has its own copy of the steps
};

constexpr int GRID = 8 * SMS, ROUNDS = 2000;
constexpr int MISSED = 100'000; // cycles after which a lane has missed its phase; the other warp takes under 2,000

struct Shared {
    volatile int words[32], go;
    uint64_t tested, awaited, gate;
};

DEVICE int load_relaxed(const int *flag) {
    int value;
    asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
    return value;
}
DEVICE void store_relaxed(int *flag, int value) {
    asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

// Returns whether this lane saw a wrong value. The lawful form has bar.warp.sync between the steps.
template <Steps steps, bool synced> DEVICE bool take_steps(Shared &shared, int *flag, int round, unsigned lanes) {
    int lane = threadIdx.x;
    bool right = false;
    if (steps == VOLATILE_EXCHANGE) shared.words[lane] = round + 1;
    if (steps == ARRIVE_THEN_TEST && !lane) mbar_arrive(&shared.tested);
    if (steps == WAIT_THEN_ARRIVE) {
        long long start = clock64();
        do right = mbar_try(&shared.awaited, 0);
        while (!right && clock64() - start < MISSED);
    }
    if (steps == SET_THEN_READ && !lane) store_relaxed(flag, round + 1);
    if (steps == READ_THEN_SET) right = load_relaxed(flag) == round;

    if (synced) __syncwarp(lanes);

    if (steps == VOLATILE_EXCHANGE) right = shared.words[lane ^ 1] == round + 1;
    if (steps == ARRIVE_THEN_TEST) right = mbar_test(&shared.tested, round & 1);
    if (steps == WAIT_THEN_ARRIVE && !lane) mbar_arrive(&shared.awaited);
    if (steps == SET_THEN_READ) right = load_relaxed(flag) == round + 1;
    if (steps == READ_THEN_SET && !lane) store_relaxed(flag, round + 1);
    return !right;
}

// Long enough to need a real branch. It gives 0, which the compiler cannot know.
DEVICE int slow_zero() {
    int value = 0;
#pragma unroll
    for (int k = 0; k < 8; k++) value = ((volatile int *)&always_zero)[value] * (k + 3);
    return value;
}

template <Steps steps, Detour detour, bool synced> __global__ void step_together(int *flags) {
    __shared__ Shared shared;
    int lane = threadIdx.x, *flag = flags + 32 * blockIdx.x;
    if (lane < 32) shared.words[lane] = 0;
    if (!lane) {
        shared.go = *flag = 0;
        mbar_init(&shared.tested, 1), mbar_init(&shared.awaited, 1), mbar_init(&shared.gate, 1);
    }
    unsigned wrong = 0, tried = 0;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        __syncthreads();
        if (lane >= 32) { // the other warp, which opens what the first one waits for
            delay(round * 37 % 2000);
            if (lane == 32) {
                shared.go = round + 1;
                mbar_arrive(&shared.gate);
                if (steps == WAIT_THEN_ARRIVE) mbar_arrive(&shared.awaited);
            }
            continue;
        }
        // In turn: lane 0, the other 31, the odd lanes, the even lanes.
        unsigned slow_lanes = (round & 2 ? 0xaaaaaaaa : 1) ^ (round & 1 ? ~0u : 0);
        bool slow = slow_lanes >> lane & 1;
        if (detour == WITHIN_BRANCH && lane >= 16) {
            wrong += slow_zero();
            continue;
        }
        if (detour == AFTER_BRANCH && slow) wrong += slow_zero();
        if (detour == AFTER_LOOP) {
#pragma unroll 1
            for (int turn = 0; turn < (lane + round) % 4; turn++) wrong += slow_zero();
        }
        if (detour == AFTER_SLEEP && slow) wrong += slow_zero(), __nanosleep(500);
        if (detour == AFTER_FLAG_SPIN && slow) spin_until([&] { return shared.go == round + 1; });
        if (detour == AFTER_MBAR_WAIT && slow) mbar_wait(&shared.gate, round & 1);
        if (detour == AFTER_SIDE_EXIT && slow && slow_zero()) continue;
        tried++;
        if (detour == IN_BOTH_ARMS && slow) {
            wrong += slow_zero();
            wrong += take_steps<steps, synced>(shared, flag, round, ~0u);
            wrong += slow_zero(); // keeps the compiler from merging the two copies
        } else {
            wrong += take_steps<steps, synced>(shared, flag, round, detour == WITHIN_BRANCH ? 0xffff : ~0u);
        }
    }
    tally(wrong, tried);
}

template <Steps steps, Detour detour> void trial(Role role, const std::string &form) {
    static int *flags = device_zeros<int>(32 * GRID);
    step_together<steps, detour, false><<<GRID, 64>>>(flags);
    report(role, form);
    step_together<steps, detour, true><<<GRID, 64>>>(flags);
    report(LAWFUL, form + ", bar.warp.sync");
}
template <Steps steps> void trials(const std::string &name) {
    trial<steps, STRAIGHT>(HABIT, name + ": straight code");
    trial<steps, WITHIN_BRANCH>(HABIT, name + ": within one arm");
    trial<steps, AFTER_BRANCH>(HABIT, name + ": after a branch");
    trial<steps, AFTER_LOOP>(HABIT, name + ": after an uneven loop");
    trial<steps, AFTER_SLEEP>(HABIT, name + ": after a branch that sleeps");
    trial<steps, AFTER_FLAG_SPIN>(HABIT, name + ": after some lanes spin on a flag");
    trial<steps, AFTER_MBAR_WAIT>(HABIT, name + ": after some lanes wait on an mbarrier");
    trial<steps, AFTER_SIDE_EXIT>(HABIT, name + ": after a branch with a side exit");
    trial<steps, IN_BOTH_ARMS>(FAULTY, name + ": a copy in each arm");
}

int main() {
    trials<VOLATILE_EXCHANGE>("A19 volatile exchange");
    trials<ARRIVE_THEN_TEST>("A26 lane 0 arrives, all test");
    trials<WAIT_THEN_ARRIVE>("A26 all wait, lane 0 arrives");
    trials<SET_THEN_READ>("A26 lane 0 sets, all read");
    trials<READ_THEN_SET>("A26 all read, lane 0 sets");
    return exit_status;
}
