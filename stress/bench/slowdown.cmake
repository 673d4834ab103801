add_executable(bare_timer EXCLUDE_FROM_ALL bare_timer.c)
