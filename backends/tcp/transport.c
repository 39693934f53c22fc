#include "backends/tcp/transport.h"

#include "backends/tcp/clock.h"
#include "backends/tcp/link.h"
#include "backends/tcp/spinner.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    WINDOW_BYTES_MAX = 4 << 20,
    ALL_WINDOWS_BYTES_MAX = 64 << 20,
    /* Congestion loses a packet, but hardly the same one again and again. */
    LOST_PACKETS_MIN = 2,
    RINGS_AT_ONCE = 64,
};

typedef struct {
    tutti_tcp_link *link;
    int socket;
    bool is_busy;
    short possible; /* POLLIN and POLLOUT, unless the last try found that they were not */
} peer;

struct tutti_tcp_transport {
    tutti_tcp_hub hub;
    tutti_tcp_spinner spinner;
    uint32_t ranks;
    peer *peers;
    peer **busy; /* those with something to do */
    uint32_t busy_count;
    struct pollfd *polled; /* the busy peers, then the doorbell */
    /* Mail may come from any peer, and polling each would cost a letter as much as there are ranks.
     * So while mail passes, this epoll descriptor watches them all; else it is -1. */
    int doorbell;
    GMutex awake; /* held by the rank's thread except while it sleeps */
};

tutti_tcp_transport *tutti_tcp_transport_new(const int *sockets, uint32_t ranks, bool shares_core)
{
    tutti_tcp_transport *transport = g_new(tutti_tcp_transport, 1);
    *transport = (tutti_tcp_transport){
        .hub.window_bytes = MIN(WINDOW_BYTES_MAX, ALL_WINDOWS_BYTES_MAX / ranks),
        .hub.stage = g_malloc(TUTTI_TCP_STAGE_BYTES),
        .spinner.shares_core = shares_core,
        .ranks = ranks,
        .peers = g_new0(peer, ranks),
        .busy = g_new(peer *, ranks),
        .polled = g_new(struct pollfd, ranks),
        .doorbell = -1,
    };
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (sockets[rank] >= 0)
            transport->peers[rank] =
                (peer){tutti_tcp_link_new(&transport->hub, rank, sockets[rank]), sockets[rank]};
    g_mutex_init(&transport->awake);
    g_mutex_lock(&transport->awake);
    return transport;
}

static void close_doorbell(tutti_tcp_transport *transport)
{
    if (transport->doorbell >= 0)
        close(transport->doorbell);
    transport->doorbell = -1;
}

void tutti_tcp_transport_free(tutti_tcp_transport *transport)
{
    close_doorbell(transport);
    g_mutex_unlock(&transport->awake);
    g_mutex_clear(&transport->awake);
    for (uint32_t rank = 0; rank < transport->ranks; rank++)
        g_clear_pointer(&transport->peers[rank].link, tutti_tcp_link_free);
    g_clear_error(&transport->hub.error);
    g_queue_clear_full(&transport->hub.mail, g_free);
    g_free(transport->hub.stage);
    g_free(transport->peers);
    g_free(transport->busy);
    g_free(transport->polled);
    g_free(transport);
}

static tutti_tcp_link *engage(tutti_tcp_transport *transport, uint32_t rank)
{
    g_assert(rank < transport->ranks && transport->peers[rank].link != NULL);
    peer *other = &transport->peers[rank];
    if (!other->is_busy)
        transport->busy[transport->busy_count++] = other;
    other->is_busy = true;
    other->possible = POLLIN | POLLOUT;
    return other->link;
}

void tutti_tcp_transport_send(tutti_tcp_transport *transport, tutti_tcp_transfer *send)
{
    if (transport->hub.error == NULL)
        tutti_tcp_link_post_send(engage(transport, send->step->send_to), send);
}

void tutti_tcp_transport_receive(tutti_tcp_transport *transport, tutti_tcp_transfer *receive)
{
    if (transport->hub.error == NULL)
        tutti_tcp_link_post_receive(engage(transport, receive->step->receive_from), receive);
}

/* Gives each busy link one turn in one direction. */
static bool take_turns(tutti_tcp_transport *transport, short direction,
                       bool (*move)(tutti_tcp_link *))
{
    bool moved = false;
    for (uint32_t index = 0; index < transport->busy_count; index++) {
        peer *other = transport->busy[index];
        if (!(other->possible & direction & tutti_tcp_link_needs(other->link)))
            continue;
        if (move(other->link))
            moved = true;
        else
            other->possible = (short)(other->possible & ~direction);
    }
    return moved;
}

void tutti_tcp_transport_flush(tutti_tcp_transport *transport)
{
    take_turns(transport, POLLOUT, tutti_tcp_link_write);
}

static void release_idle_peers(tutti_tcp_transport *transport)
{
    uint32_t kept = 0;
    for (uint32_t index = 0; index < transport->busy_count; index++) {
        peer *other = transport->busy[index];
        const bool is_left_to_doorbell = transport->doorbell >= 0 && !(other->possible & POLLIN);
        other->is_busy = tutti_tcp_link_needs(other->link) & (is_left_to_doorbell ? POLLOUT : ~0);
        if (other->is_busy)
            transport->busy[kept++] = other;
    }
    transport->busy_count = kept;
}

static void answer_doorbell(tutti_tcp_transport *transport)
{
    struct epoll_event rings[RINGS_AT_ONCE];
    for (int count = epoll_wait(transport->doorbell, rings, RINGS_AT_ONCE, 0); count > 0; count--)
        engage(transport, rings[count - 1].data.u32);
}

/* Unlike trying each socket, this takes no lock that the sender needs. */
static bool poll_peers(tutti_tcp_transport *transport, const struct timespec *timeout)
{
    for (uint32_t index = 0; index < transport->busy_count; index++) {
        const peer *other = transport->busy[index];
        transport->polled[index] =
            (struct pollfd){other->socket, tutti_tcp_link_needs(other->link)};
    }
    struct pollfd *doorbell = &transport->polled[transport->busy_count];
    *doorbell = (struct pollfd){transport->doorbell, POLLIN};
    if (ppoll(transport->polled, transport->busy_count + (doorbell->fd >= 0), timeout, NULL) <= 0)
        return false;
    for (uint32_t index = 0; index < transport->busy_count; index++)
        if (transport->polled[index].revents != 0)
            transport->busy[index]->possible = POLLIN | POLLOUT;
    if (doorbell->revents != 0)
        answer_doorbell(transport);
    return true;
}

static const struct timespec at_once;

static void wait_for_peers(tutti_tcp_transport *transport, uint64_t until_ns)
{
    /* Mail is not worth spinning for: that would starve a rank that serves many others. */
    tutti_tcp_spinner_begin(&transport->spinner, transport->hub.expects_mail ? 0 : until_ns);
    while (tutti_tcp_spinner_turn(&transport->spinner))
        if (poll_peers(transport, &at_once))
            return;
    const struct timespec left =
        tutti_timespec_of(until_ns - MIN(transport->spinner.now_ns, until_ns));
    g_mutex_unlock(&transport->awake);
    poll_peers(transport, until_ns == UINT64_MAX ? NULL : &left);
    g_mutex_lock(&transport->awake);
}

static bool has_news(const tutti_tcp_transport *transport)
{
    const tutti_tcp_hub *hub = &transport->hub;
    return hub->error != NULL || hub->ended.head != NULL ||
           (hub->expects_mail && hub->mail.head != NULL);
}

static void move_data(tutti_tcp_transport *transport, uint64_t until_ns)
{
    const bool wrote = take_turns(transport, POLLOUT, tutti_tcp_link_write);
    const bool read = !has_news(transport) && take_turns(transport, POLLIN, tutti_tcp_link_read);
    release_idle_peers(transport);
    if (has_news(transport))
        return;
    if (wrote || read)
        poll_peers(transport, &at_once);
    else
        wait_for_peers(transport, until_ns);
}

static bool is_sound(const tutti_tcp_transport *transport, GError **error)
{
    if (transport->hub.error != NULL)
        g_propagate_error(error, g_error_copy(transport->hub.error));
    return transport->hub.error == NULL;
}

static bool await_news(tutti_tcp_transport *transport, uint64_t until_ns, GError **error)
{
    for (bool is_late = false; !is_late && !has_news(transport);) {
        move_data(transport, until_ns);
        is_late = until_ns != UINT64_MAX && tutti_now_ns() >= until_ns;
    }
    return is_sound(transport, error);
}

bool tutti_tcp_transport_wait(tutti_tcp_transport *transport, uint64_t until_ns,
                              tutti_tcp_transfer **ended, GError **error)
{
    if (!await_news(transport, until_ns, error))
        return false;
    GList *node = g_queue_pop_head_link(&transport->hub.ended);
    *ended = node == NULL ? NULL : tutti_tcp_transfer_of(node);
    return true;
}

void tutti_tcp_transport_begin_mail(tutti_tcp_transport *transport)
{
    transport->hub.expects_mail = true;
    transport->doorbell = epoll_create1(EPOLL_CLOEXEC);
    bool is_wired = transport->doorbell >= 0;
    for (uint32_t rank = 0; is_wired && rank < transport->ranks; rank++) {
        if (transport->peers[rank].link == NULL)
            continue;
        engage(transport, rank); /* for mail that has been read already */
        is_wired = epoll_ctl(transport->doorbell, EPOLL_CTL_ADD, transport->peers[rank].socket,
                             &(struct epoll_event){EPOLLIN, {.u32 = rank}}) == 0;
    }
    if (!is_wired && transport->hub.error == NULL)
        g_set_error(&transport->hub.error, TUTTI_ERROR, TUTTI_ERROR_FAILED,
                    "cannot watch its connections: %s", g_strerror(errno));
}

bool tutti_tcp_transport_end_mail(tutti_tcp_transport *transport, GError **error)
{
    transport->hub.expects_mail = false;
    close_doorbell(transport);
    for (release_idle_peers(transport); transport->busy_count > 0 && !has_news(transport);
         release_idle_peers(transport))
        if (!take_turns(transport, POLLOUT, tutti_tcp_link_write))
            wait_for_peers(transport, UINT64_MAX);
    return is_sound(transport, error);
}

void tutti_tcp_transport_mail(tutti_tcp_transport *transport, uint32_t rank, void *bytes,
                              uint32_t length)
{
    tutti_tcp_link_post_mail(engage(transport, rank), bytes, length);
}

bool tutti_tcp_transport_collect(tutti_tcp_transport *transport, uint64_t until_ns,
                                 tutti_tcp_mail **mail, GError **error)
{
    if (!await_news(transport, until_ns, error))
        return false;
    *mail = g_queue_pop_head(&transport->hub.mail);
    if (*mail != NULL)
        transport->hub.mail_bytes -= tutti_tcp_mail_weight(*mail);
    return true;
}

void tutti_tcp_transport_abandon(tutti_tcp_transport *transport)
{
    if (transport->hub.error == NULL)
        g_set_error(&transport->hub.error, TUTTI_ERROR, TUTTI_ERROR_FAILED,
                    "an earlier program of this rank failed");
}

static bool is_cut(int socket)
{
    struct tcp_info info = {0};
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return MAX(info.tcpi_retransmits, info.tcpi_probes) >= LOST_PACKETS_MIN;
}

void tutti_tcp_transport_find_cuts(const tutti_tcp_transport *transport, tutti_tcp_waits *waits)
{
    for (uint32_t rank = 0; rank < transport->ranks; rank++)
        if (transport->peers[rank].link != NULL && is_cut(transport->peers[rank].socket))
            tutti_tcp_waits_add(waits, (tutti_tcp_wait){rank, TUTTI_TCP_CUT_OFF});
}

void tutti_tcp_transport_inspect(tutti_tcp_transport *transport, tutti_tcp_waits *waits)
{
    if (!g_mutex_trylock(&transport->awake))
        return;
    for (uint32_t index = 0; index < transport->busy_count; index++) {
        const peer *other = transport->busy[index];
        const tutti_tcp_transfer *awaited = tutti_tcp_link_awaited(other->link);
        if (awaited != NULL)
            tutti_tcp_waits_add(
                waits, (tutti_tcp_wait){(uint32_t)(other - transport->peers), awaited->position});
    }
    g_mutex_unlock(&transport->awake);
}
