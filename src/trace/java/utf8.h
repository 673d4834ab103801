#ifndef TRACE_JAVA_UTF8_H
#define TRACE_JAVA_UTF8_H

/* Turns JVMTI's modified UTF-8 into UTF-8, in place: a pair of surrogates becomes one character.
 * Returns `text`, which may be NULL. */
char *standard_utf8(char *text);

#endif
