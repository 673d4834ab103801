add_executable(pauses EXCLUDE_FROM_ALL pauses.c)
