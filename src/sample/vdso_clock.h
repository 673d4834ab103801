/* The handler may not call libc's clock_gettime, which sanitizers and libfaketime replace. */
#ifndef SAMPLE_VDSO_CLOCK_H
#define SAMPLE_VDSO_CLOCK_H

/* Lets read_time() call the vDSO's own. Only the first call does anything. */
void vdso_clock_find(void);

#endif
