#include "backends/tcp/rank.h"

#include "backends/tcp/control.h"
#include "backends/tcp/host.h"
#include "backends/tcp/mesh.h"
#include "backends/tcp/watcher.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

struct tutti_tcp_rank {
    tutti_tcp_seat seat;
    int listener;
    int *sockets;
    tutti_tcp_transport *transport;
    tutti_tcp_watcher watcher;
    uint32_t unreached;
    bool has_timed_out;
};

uint32_t tutti_tcp_rank_number(const tutti_tcp_rank *rank)
{
    return rank->seat.identity.rank;
}

const tutti_tcp_seat *tutti_tcp_rank_seat(const tutti_tcp_rank *rank)
{
    return &rank->seat;
}

tutti_tcp_transport *tutti_tcp_rank_transport(const tutti_tcp_rank *rank)
{
    return rank->transport;
}

bool tutti_tcp_host(tutti_tcp_rank *rank, tutti_program *program, GError **error)
{
    return tutti_tcp_host_on(rank->transport, NULL, program, error);
}

void tutti_tcp_rank_waits(tutti_tcp_rank *rank, const tutti_tcp_wait *waits, uint32_t count)
{
    tutti_tcp_watcher_publish(&rank->watcher, waits, count);
}

void tutti_tcp_rank_times_out(tutti_tcp_rank *rank)
{
    rank->has_timed_out = true;
}

void tutti_tcp_rank_before_exit(tutti_tcp_rank *rank, void (*act)(void *), void *data)
{
    tutti_tcp_watcher_before_exit(&rank->watcher, act, data);
}

/* The reply to the first request is the rank's address. */
static GBytes *start_listening(tutti_tcp_rank *rank, G_GNUC_UNUSED GBytes *request,
                               G_GNUC_UNUSED void *data, GError **error)
{
    tutti_tcp_seat *seat = &rank->seat;
    if (seat->interface[0] == '\0') {
        g_autofree char *name = tutti_tcp_interface_with(&seat->address);
        g_strlcpy(seat->interface, name != NULL ? name : "", sizeof seat->interface);
    } else if (!tutti_tcp_interface_address(seat->interface, &seat->address, error)) {
        return NULL;
    }
    rank->listener = tutti_tcp_listen(&seat->address, error);
    return rank->listener < 0 ? NULL : g_bytes_new(&seat->address, sizeof seat->address);
}

/* The second gives it every rank's address. */
static GBytes *join_mesh(tutti_tcp_rank *rank, GBytes *addresses, G_GNUC_UNUSED void *data,
                         GError **error)
{
    const tutti_tcp_identity *identity = &rank->seat.identity;
    if (g_bytes_get_size(addresses) != identity->ranks * sizeof(tutti_tcp_address)) {
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_FAILED, "the list of addresses is malformed");
        return NULL;
    }
    rank->sockets = g_new0(int, identity->ranks);
    g_atomic_pointer_set(&rank->watcher.sockets, rank->sockets);
    if (!tutti_tcp_mesh_join(identity, rank->listener, g_bytes_get_data(addresses, NULL),
                             rank->sockets, &rank->unreached, error))
        return NULL;
    rank->transport = tutti_tcp_transport_new(rank->sockets, identity->ranks,
                                              tutti_tcp_seat_take_cores(&rank->seat));
    g_atomic_pointer_set(&rank->watcher.transport, rank->transport);
    return g_bytes_new(NULL, 0);
}

static GBytes *receive_request(GError **error)
{
    tutti_tcp_parcel request = {0};
    while (!tutti_tcp_parcel_is_whole(&request))
        if (!tutti_tcp_parcel_receive(&request, TUTTI_TCP_REQUESTS_FD, error)) {
            g_free(request.data);
            return NULL;
        }
    return tutti_tcp_parcel_take(&request);
}

/* False with no error when the job is over. */
static bool answer(tutti_tcp_rank *rank, tutti_tcp_handler handler, void *data, GError **error)
{
    g_autoptr(GBytes) request = receive_request(error);
    g_autoptr(GBytes) reply = request != NULL ? handler(rank, request, data, error) : NULL;
    if (reply == NULL)
        return false;
    tutti_tcp_parcel parcel = tutti_tcp_parcel_of(reply);
    while (!tutti_tcp_parcel_is_whole(&parcel))
        if (!tutti_tcp_parcel_send(&parcel, TUTTI_TCP_REQUESTS_FD))
            return false;
    return true;
}

static bool adopt_socket(int fd, int expected_type)
{
    int type = 0;
    socklen_t size = sizeof type;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == expected_type &&
           fcntl(fd, F_SETFD, FD_CLOEXEC) == 0;
}

static bool take_seat(tutti_tcp_seat *seat)
{
    if (!adopt_socket(TUTTI_TCP_REQUESTS_FD, SOCK_STREAM) ||
        !adopt_socket(TUTTI_TCP_NOTES_FD, SOCK_SEQPACKET) ||
        recv(TUTTI_TCP_NOTES_FD, seat, sizeof *seat, MSG_DONTWAIT) != sizeof *seat ||
        !tutti_tcp_seat_check(seat))
        return false;
    tutti_tcp_seat_take(seat);
    tutti_tcp_raise_file_limit();
    /* The watcher also notices that the parent has died, but not while the rank is stopped. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return true;
}

/* A rank that fails keeps its connections open, so that no other fails because of it. */
static void report(const tutti_tcp_rank *rank, const GError *failure)
{
    tutti_tcp_note note =
        tutti_tcp_note_of(rank->has_timed_out ? TUTTI_TCP_TIMEOUT : TUTTI_TCP_FAILURE, failure);
    note.peer = rank->unreached;
    tutti_tcp_note_send(TUTTI_TCP_NOTES_FD, &note);
}

bool tutti_tcp_serve(tutti_tcp_handler handler, void *data, GError **error)
{
    tutti_tcp_rank rank = {.unreached = TUTTI_NOBODY};
    if (!take_seat(&rank.seat))
        return tutti_refuse(error, "this process was not started as a rank of a job; tutti starts "
                                   "its own ranks for --backend tcp");
    if (!tutti_tcp_watcher_start(&rank.watcher, &rank.seat, error))
        return false;

    g_autoptr(GError) failure = NULL;
    bool serving =
        answer(&rank, start_listening, NULL, &failure) && answer(&rank, join_mesh, NULL, &failure);
    while (serving)
        serving = answer(&rank, handler, data, &failure);
    if (failure != NULL)
        report(&rank, failure);
    tutti_tcp_watcher_join(&rank.watcher);
    g_clear_pointer(&rank.transport, tutti_tcp_transport_free);
    g_free(rank.sockets);
    return true;
}
