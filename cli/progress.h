/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool is_on_terminal, is_drawn;
    int64_t start_us;
} tutti_progress;

tutti_progress tutti_progress_start(void);

/* Draws it anew, with the time that is left and then `note`. */
void tutti_progress_show(tutti_progress *progress, uint64_t done, uint64_t total, const char *note);

/* Before anything else is printed. */
void tutti_progress_erase(tutti_progress *progress);
