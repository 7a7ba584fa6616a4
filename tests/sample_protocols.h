/* Small skeletons for the tests of diff, suggest and mutate. */
#ifndef WARPSPIN_TESTS_SAMPLE_PROTOCOLS_H
#define WARPSPIN_TESTS_SAMPLE_PROTOCOLS_H
#include "tests/harness.h"

#define SSD(variant) ("examples/ssd/" #variant ".ptx")
#define SSD_LAUNCH "--block", "384", "--arg", "2=3"

/* An op is an element without its brackets and its site. Ops are separated by ';', warps by '|' and the CTAs of one
 * cluster by '#'. An op's PTX line is its place in the text, from 1, unless it starts with "LINE:". Shape 0 is a word
 * for each lane. Returns the file's path. */
const char *protocol_file(Arena *arena, const char *name, const char *ops);

#define STORE "st shape='0' address='0'"
#define LOAD "ld shape='0' address='0'"
#define SYNC "bar.arrive id='0' threads='0'; bar.wait id='0'"
#define INIT(arrivals) "mbarrier.init address='512' lanes='0' arrivals='" #arrivals "'"
#define ARRIVE "mbarrier.arrive address='512' arrivals='32'"
#define WAIT "mbarrier.wait address='512' parity='0'"

#endif
