/* Writes a Profile message piece by piece. Protobuf merges messages that follow one another, so
 * each string, function, location and sample goes out, gzipped, as soon as it is known. */
#ifndef REPORT_PPROF_TABLES_H
#define REPORT_PPROF_TABLES_H

#include "profile/profile.h"

#include <profile.pb-c.h>
#include <stdio.h>

struct pprof;

/* Starts with the profile's mappings. */
struct pprof *pprof_open(const struct profile *profile, bool has_plain_keys, FILE *out);
void pprof_close(struct pprof *pprof);

void pprof_write(struct pprof *pprof, const Pprof__Profile *piece);

/* Writes a piece that adds one item to a repeated field. */
#define PPROF_WRITE_ONE(pprof, field, item)                                                        \
    do {                                                                                           \
        Pprof__Profile piece = PPROF__PROFILE__INIT;                                               \
        piece.n_##field = 1;                                                                       \
        piece.field = (__typeof__(item)[]){item};                                                  \
        pprof_write(pprof, &piece);                                                                \
    } while (0)

/* A string's index. The string is copied. */
int64_t pprof_string(struct pprof *pprof, const char *text);

/* The same for the name of a type, a unit or a label. A plain key has only letters, digits and '_',
 * and starts with no digit: Pyroscope refuses a profile with any other. */
int64_t pprof_key(struct pprof *pprof, const char *text);

/* Fills `ids`, an array of uint64_t, with a stack's locations, leaf first. */
void pprof_locations(struct pprof *pprof, uint32_t stack, GArray *ids);

#endif
