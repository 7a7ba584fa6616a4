/* The greatest common divisor. That of 0 and a number is the number. */
#ifndef WARPSPIN_BASE_DIVISOR_H
#define WARPSPIN_BASE_DIVISOR_H
#include <stdint.h>

static inline uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

#endif
