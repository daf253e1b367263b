/*
 * The tracer sleeps until a signal comes, and a tracee may not be allowed to send one. So it wakes
 * a futex, and a thread of ours turns that into a SIGCHLD.
 */
#pragma once

#include <stdint.h>

struct doorbell;

/*
 * The calling thread gets the signal whenever `*count` has changed. `*life` gets FUTEX_OWNER_DIED
 * when we die. NULL on failure.
 */
struct doorbell *doorbell_new(uint32_t *count, uint32_t *life);
void doorbell_free(struct doorbell *doorbell);

void futex_wake(uint32_t *word);
