/* A capture on its way to a store. It holds its own record of how much of it was sent, which thus
 * outlasts a restart, a rename and a copy. */
#ifndef CLI_PUSH_OUTGOING_H
#define CLI_PUSH_OUTGOING_H

#include "profile/profile.h"

struct outgoing {
    int fd;
    /* Offsets in the file. Samples between the two have not been sent. */
    uint64_t sent_end, samples_end;
    bool is_foreign; /* it has bytes, and no chunk of a capture */
};

/* Opens a capture and reads how far it was sent. With `to_send`, it first waits for any other
 * pusher to let go of it. Returns false with errno set. */
bool outgoing_open(struct outgoing *capture, const char *path, bool to_send);
void outgoing_close(struct outgoing *capture);

/* The samples that have not been sent. `request` is filled in, and must outlive the profile. */
struct profile *outgoing_load(const struct outgoing *capture, struct profile_request *request,
                              GError **error);

/* Records that they have been. Returns 0 or a negative errno. */
int outgoing_mark_sent(const struct outgoing *capture);

static inline bool outgoing_has_unsent(const struct outgoing *capture)
{
    return capture->samples_end > capture->sent_end;
}

#endif
