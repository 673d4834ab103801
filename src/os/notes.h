/* Warnings that belong with the recording. Any thread; no lock. */
#ifndef OS_NOTES_H
#define OS_NOTES_H

#include <stddef.h>

enum { NOTE_SIZE = 512 };

/* Ignores a repeat. */
__attribute__((format(printf, 1, 2))) void notes_add(const char *format, ...);

/* NULL past the last. */
const char *note_at(size_t index);

void notes_clear(void);

/* Has each new note passed to `listener` too, on the thread that adds it. */
void notes_set_listener(void (*listener)(const char *text));

/* The same for a collector, which cannot read the notes where they are. */
void notes_set_sender(void (*sender)(const char *text));

#endif
