/* Small helpers for code that must not call malloc: a host may exit while it holds that lock. */
#ifndef OS_SYSTEM_H
#define OS_SYSTEM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Zeroed memory that costs nothing until it is touched, or NULL. Freed by munmap. */
void *map_memory(size_t size);

/* Reads up to size - 1 bytes and adds a NUL. Returns how many, or -1. */
ssize_t read_small_file(const char *path, char *text, size_t size);

/* Puts the working directory before a relative path. False if that is too long. */
bool make_absolute(const char *path, char *absolute, size_t size);

/* The same as map_memory(), but the child of a fork finds it zero, however it was made. */
void *map_wiped_on_fork(size_t size);

enum { BOOT_ID_SIZE = 16 };

/* A random number that the kernel keeps until it next boots; zero if it cannot be read. */
void read_boot_id(uint8_t id[BOOT_ID_SIZE]);

int32_t current_tid(void);
bool thread_exists(int32_t tid);

/* Different in each call and each process; not for secrets. */
uint64_t random_number(void);

/* Sleeps while *word is `expected`, until `deadline_ns` on CLOCK_MONOTONIC at the latest. */
void wait_on(atomic_uint *word, unsigned expected, uint64_t deadline_ns);

#endif
