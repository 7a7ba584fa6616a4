#include "skeleton/stripes.h"

Lanes lanes_shifted(Lanes lanes, int32_t by) { return by < 0 ? lanes >> -by : lanes << by; }

static bool continues(const Stripe *stripe, const Run *before, const Run *run) {
    return run->length == before->length && run->offset - before->offset == stripe->stride &&
           run->lanes == lanes_shifted(before->lanes, stripe->lane_stride);
}

Stripe leading_stripe(const Run *runs, size_t count) {
    Stripe single = {.first = runs[0], .count = 1};
    Stripe stripe = single;
    if (count < 2 || !runs[0].lanes || !runs[1].lanes) return single;
    stripe.stride = runs[1].offset - runs[0].offset;
    stripe.lane_stride = __builtin_ctz(runs[1].lanes) - __builtin_ctz(runs[0].lanes);
    while (stripe.count < count && continues(&stripe, &runs[stripe.count - 1], &runs[stripe.count])) stripe.count++;
    return stripe.count > 1 ? stripe : single;
}
