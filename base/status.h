/* The exit statuses of every command. */
#ifndef WARPSPIN_BASE_STATUS_H
#define WARPSPIN_BASE_STATUS_H

typedef enum { STATUS_VERIFIED = 0, STATUS_VIOLATION = 1, STATUS_BAD_INPUT = 2, STATUS_INCONCLUSIVE = 3 } Status;

#endif
