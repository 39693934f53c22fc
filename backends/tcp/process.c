#include "backends/tcp/process.h"

#include "backends/tcp/control.h"
#include "backends/tcp/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REAP_INTERVAL_US = 200
};

#define KILLED_NS_MAX (10 * TUTTI_NS_PER_S)

/* The process stays in the command's group, so the terminal's Ctrl-C and Ctrl-Z reach it. */
static bool spawn(GPid *pid, const char *const *command, const int sockets[2], GError **error)
{
    /* So that ps shows the program, not /proc/self/exe. */
    g_autofree char *shown = g_file_read_link(command[0], NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, command[0]);
    g_strv_builder_add(builder, shown != NULL ? shown : command[0]);
    for (const char *const *argument = command + 1; *argument != NULL; argument++)
        g_strv_builder_add(builder, *argument);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    /* With these flags GLib uses posix_spawn, which does not copy the command's page tables. */
    const GSpawnFlags flags =
        G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    const int targets[] = {TUTTI_TCP_REQUESTS_FD, TUTTI_TCP_NOTES_FD};
    g_autoptr(GError) failure = NULL;
    return g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)arguments, NULL, flags, NULL,
                                            NULL, -1, -1, -1, sockets, targets, 2, pid, NULL, NULL,
                                            NULL, &failure) ||
           tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "%s", failure->message);
}

static void close_both(const int sockets[2])
{
    close(sockets[0]);
    close(sockets[1]);
}

/* `far` gets the rank's ends, as requests and then notes. */
static bool open_sockets(tutti_tcp_process *process, int far[2], GError **error)
{
    int requests[2];
    int notes[2];
    const bool has_first = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, requests) == 0;
    if (!has_first || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, notes) != 0) {
        g_set_error_literal(error, TUTTI_ERROR, TUTTI_ERROR_UNAVAILABLE, g_strerror(errno));
        if (has_first)
            close_both(requests);
        return false;
    }
    fcntl(requests[0], F_SETFL, O_NONBLOCK);
    *process = (tutti_tcp_process){true, requests[0], notes[0]};
    far[0] = requests[1];
    far[1] = notes[1];
    return true;
}

static void release(tutti_tcp_process *process)
{
    close_both((int[]){process->requests, process->notes});
    process->is_running = false;
}

bool tutti_tcp_process_start(tutti_tcp_process *process, const char *const *command,
                             const tutti_tcp_seat *seat, GError **error)
{
    int far[2];
    if (!open_sockets(process, far, error))
        return false;
    send(process->notes, seat, sizeof *seat, MSG_NOSIGNAL);
    const bool started = spawn(&process->pid, command, far, error);
    close_both(far);
    if (started)
        tutti_tcp_signals_add(process->pid);
    else
        release(process);
    return started;
}

bool tutti_tcp_process_start_on(tutti_tcp_process *process, tutti_fleet *fleet, uint32_t member,
                                const tutti_tcp_seat *seat, uint64_t timeout_ps, GError **error)
{
    int far[2];
    if (!open_sockets(process, far, error))
        return false;
    process->fleet = fleet;
    process->member = member;
    tutti_fleet_start_rank(fleet, member, seat, far, timeout_ps);
    return true;
}

void tutti_tcp_process_stop(const tutti_tcp_process *process)
{
    shutdown(process->requests, SHUT_RDWR);
}

bool tutti_tcp_process_try_reap(tutti_tcp_process *process, uint64_t kill_at_ns)
{
    const pid_t changed = waitpid(process->pid, &process->wait_status, WNOHANG | WUNTRACED);
    if (changed == 0 || (changed > 0 && WIFSTOPPED(process->wait_status))) {
        if (changed > 0 || tutti_now_ns() >= kill_at_ns)
            kill(process->pid, SIGKILL);
        return false;
    }
    tutti_tcp_signals_remove(process->pid);
    release(process);
    return true;
}

/* A process that hangs in a driver outlasts SIGKILL, and must not hold up the error. */
static void reap_child(tutti_tcp_process *process, uint64_t kill_at_ns)
{
    const uint64_t abandon_at_ns = MAX(kill_at_ns, tutti_now_ns()) + KILLED_NS_MAX;
    while (!tutti_tcp_process_try_reap(process, kill_at_ns)) {
        if (tutti_now_ns() >= abandon_at_ns) {
            tutti_tcp_signals_remove(process->pid);
            process->wait_status = W_EXITCODE(0, SIGKILL);
            release(process);
            return;
        }
        g_usleep(REAP_INTERVAL_US);
    }
}

void tutti_tcp_process_reap(tutti_tcp_process *process, uint64_t kill_at_ns)
{
    if (!process->is_running)
        return;
    tutti_tcp_process_stop(process);
    if (process->fleet == NULL) {
        reap_child(process, kill_at_ns);
        return;
    }
    if (!tutti_fleet_reap_rank(process->fleet, process->member, &process->wait_status))
        process->loss = tutti_fleet_loss(process->fleet, process->member);
    release(process);
}

char *tutti_tcp_process_describe_end(const tutti_tcp_process *process)
{
    const int status = process->wait_status;
    if (process->loss != NULL)
        return g_strdup(process->loss);
    if (WIFSIGNALED(status))
        return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(status),
                               g_strsignal(WTERMSIG(status)));
    return g_strdup_printf("exited with status %d", WEXITSTATUS(status));
}
