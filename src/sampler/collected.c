#include "sampler/collected.h"

#include "events/handler/adopt.h"
#include "os/notes.h"
#include "sampler/control.h"
#include "sampler/state.h"

bool is_collected(void)
{
    return sampler.setup.options.collector[0];
}

bool collected_has_stopped(void)
{
    return is_collected() && sampler.remote.client.is_connected &&
           collector_has_stopped(sampler.remote.client.arena);
}

bool collected_connect(const char *address)
{
    return arena_connect(&sampler.remote.client, address);
}

struct arena_client *collected_arena(void)
{
    return &sampler.remote.client;
}

bool collected_can_observe(void)
{
    return sampler.events.cpu_source && sampler.remote.client.is_connected &&
           !sampler.remote.has_other_pid_namespace;
}

void collected_show_module(uint32_t module)
{
    if (!sampler.channel.link)
        return;
    link_send_module(sampler.channel.link, &sampler.channel.queue, module);
    remote_flush(&sampler.remote, LOOK_PATIENCE_NS);
}

static void send_note(const char *text)
{
    if (sampler.channel.link)
        link_send_note(sampler.channel.link, &sampler.channel.queue, text);
}

bool collected_open_channel(bool is_forked, uint64_t cpu_ns, bool counts_start_up)
{
    struct channel_owner *owner = remote_claim(&sampler.remote, &sampler.channel, is_forked);
    if (!owner)
        return false;
    owner->start_cpu_ns = cpu_ns;
    owner->counts_start_up = counts_start_up;
    owner->measures_cpu_time = sampler.events.cpu_source != NULL;
    owner->hidden_start = sampler.setup.hidden.start;
    owner->hidden_end = sampler.setup.hidden.end;
    owner->finds_own_threads = control_needs_writer();
    owner->signal = atomic_load(&sampler.signal);
    owner->wake_cookie =
        sampler.threads.slots && owner->signal ? adoption_cookie(&sampler.events) : 0;
    remote_publish(&sampler.remote);

    notes_set_sender(send_note);
    for (size_t i = 0; !is_forked && note_at(i); i++)
        send_note(note_at(i));
    return true;
}
