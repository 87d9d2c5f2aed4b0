/* Where the peers put their code: one mapping that is writable and executable at once. That is the
 * fastest way that each of them offers, for it leaves no system call in their time. */
#ifndef BENCH_PEERS_BUFFER_H
#define BENCH_PEERS_BUFFER_H

#include <stddef.h>

enum { CODE_BUFFER_SIZE = 256 << 20 };

/* Lasts as long as the process, which it ends on failure. */
char *map_code_buffer(void);

#endif
