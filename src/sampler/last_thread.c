#include "sampler/last_thread.h"

#include "sampler/control.h"
#include "sampler/sampler.h"
#include "threads/registry.h"
#include "writer/descriptor.h"
#include "writer/writer.h"

static atomic_bool main_has_ended, writer_is_parked;

void last_thread_notice_end(bool is_main)
{
    if (is_main)
        atomic_store(&main_has_ended, true);
    if (!atomic_load(&main_has_ended) || registry_count(SLOT_REGISTERED) > 0)
        return;
    control_lock();
    if (sampler_is_running() && descriptor_is_private()) {
        /* Set before the count is read again: a thread that starts now sees one or is seen. */
        atomic_store(&writer_is_parked, true);
        if (registry_count(SLOT_REGISTERED) == 0)
            writer_stop();
        else
            atomic_store(&writer_is_parked, false);
    }
    control_unlock();
}

void last_thread_notice_start(void)
{
    if (!atomic_load(&writer_is_parked))
        return;
    control_lock();
    if (atomic_exchange(&writer_is_parked, false) && sampler_is_running())
        control_start_writer();
    control_unlock();
}

void last_thread_after_fork(void)
{
    atomic_store(&main_has_ended, false);
    atomic_store(&writer_is_parked, false);
}
