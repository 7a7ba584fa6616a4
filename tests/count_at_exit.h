/* For `make coverage`: a worker and the capture library end with _exit, which would lose the counts of lines. */
#ifndef WARPSPIN_TESTS_COUNT_AT_EXIT_H
#define WARPSPIN_TESTS_COUNT_AT_EXIT_H
#include <gcov.h>
#include <unistd.h>

#define _exit(status) (__gcov_dump(), _exit(status))

#endif
