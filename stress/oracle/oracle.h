/* Checks the walker at every instruction against a stack built from the calls and returns. */
#ifndef ORACLE_H
#define ORACLE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Steps through `body`, and returns how many instructions have been checked so far. */
uint64_t oracle_step_through(void (*body)(void));

/* libunwind faults on some frames whose CFI is wrong. This asks it only to explain a wrong stack.
 */
void oracle_leave_out_peer(void);

/* Like signal(), but the handler and its return are stepped too. */
void oracle_on_signal(int signo, void (*handler)(int));

/* Prints the totals and each function with a wrong stack. Returns the exit status. */
int oracle_report(void);

#ifdef __cplusplus
}
#endif

#endif
