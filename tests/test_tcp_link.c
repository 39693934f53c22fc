/* Two links in one thread, with the test carrying the bytes between them. */
#include "backends/tcp/link.h"
#include "tests/support.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 16 << 10, /* so a message is small up to 512 elements */
    MESSAGES = 12,
    COUNT_MAX = 1500,
    ROUNDS_MAX = 100000,
};

typedef struct {
    tutti_tcp_hub hub;
    tutti_tcp_link *link;
    int tap; /* the far end of its socket */
    tutti_call call;
    uint64_t input[MESSAGES][COUNT_MAX], output[MESSAGES][COUNT_MAX];
    tutti_step steps[MESSAGES];
    tutti_tcp_transfer transfers[MESSAGES];
} side;

static side *side_new(uint64_t scale)
{
    int ends[2];
    g_assert_true(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    side *self = g_new0(side, 1);
    self->hub = (tutti_tcp_hub){WINDOW_BYTES, g_malloc(TUTTI_TCP_STAGE_BYTES)};
    self->link = tutti_tcp_link_new(&self->hub, 1, ends[0]);
    self->tap = ends[1];
    self->call = (tutti_call){.reduction = {TUTTI_UINT64, TUTTI_SUM},
                              .element_bytes = sizeof(uint64_t),
                              .buffers = {(uint8_t *)self->input, (uint8_t *)self->output}};
    for (uint64_t message = 0; message < MESSAGES; message++)
        for (uint64_t index = 0; index < COUNT_MAX; index++)
            self->input[message][index] = scale * (message * COUNT_MAX + index + 1);
    return self;
}

static void side_free(side *self)
{
    tutti_tcp_link_free(self->link);
    close(self->tap);
    g_free(self->hub.stage);
    g_clear_error(&self->hub.error);
    g_queue_clear_full(&self->hub.mail, g_free);
    g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(side, side_free)

/* Each message has a channel of its own. Odd ones are added to the receiver's input. */
static tutti_tcp_transfer *transfer_for(side *self, uint32_t message, uint64_t count)
{
    const tutti_place input = {TUTTI_INPUT, (uint64_t)message * COUNT_MAX};
    self->steps[message] = (tutti_step){
        .channel = message * 0x10204081,
        .fold = message % 2 ? TUTTI_FOLD_COMBINE : TUTTI_FOLD_COPY,
        .sent = {input, count},
        .destination = {{TUTTI_OUTPUT, input.offset}, count},
        .operands = {{TUTTI_RECEIVED}, input},
    };
    self->transfers[message] = (tutti_tcp_transfer){&self->call, &self->steps[message]};
    return &self->transfers[message];
}

static void serve(side *self)
{
    if (tutti_tcp_link_needs(self->link) & POLLOUT)
        tutti_tcp_link_write(self->link);
    while ((tutti_tcp_link_needs(self->link) & POLLIN) && tutti_tcp_link_read(self->link))
        continue;
}

/* Carries a piece of random size, often ending inside a header or an element. */
static void carry(side *from, side *to, GRand *random, bool corrupts)
{
    uint8_t piece[4096];
    const gint32 most = g_rand_boolean(random) ? 30 : sizeof piece;
    const ssize_t bytes =
        recv(from->tap, piece, (size_t)g_rand_int_range(random, 1, most), MSG_PEEK);
    if (corrupts && bytes > 0 && g_rand_int_range(random, 0, 4) == 0)
        piece[g_rand_int_range(random, 0, (gint32)MIN(bytes, 48))] ^= 1 << g_rand_int(random) % 8;
    if (bytes > 0 && write(to->tap, piece, (size_t)bytes) == bytes)
        g_assert_true(read(from->tap, piece, (size_t)bytes) == bytes);
}

/* Posts each end of each message at a random moment, for at most `rounds` rounds. */
static void converse(side *sender, side *receiver, GRand *random, int rounds, bool corrupts)
{
    uint64_t counts[MESSAGES];
    for (uint32_t message = 0; message < MESSAGES; message++)
        counts[message] = message % 5 == 4 ? 0 : (uint64_t)g_rand_int_range(random, 1, 900);
    for (int round = 0; round < rounds && receiver->hub.ended.length < MESSAGES; round++) {
        const uint32_t message = (uint32_t)g_rand_int_range(random, 0, MESSAGES);
        side *poster = g_rand_boolean(random) ? sender : receiver;
        if (poster->transfers[message].call == NULL)
            (poster == sender ? tutti_tcp_link_post_send : tutti_tcp_link_post_receive)(
                poster->link, transfer_for(poster, message, counts[message]));
        serve(sender);
        carry(sender, receiver, random, corrupts);
        serve(receiver);
        carry(receiver, sender, random, corrupts);
    }
}

static void assert_nothing_written_beyond(const side *receiver)
{
    for (uint32_t message = 0; message < MESSAGES; message++)
        for (uint64_t index = receiver->steps[message].sent.count; index < COUNT_MAX; index++)
            g_assert_true(receiver->output[message][index] == 0);
}

START_TEST(any_order_and_any_cut_deliver_the_same)
{
    const uint64_t scale = UINT64_C(0x0123456789abcdef);
    for (guint32 seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(side) sender = side_new(scale);
        g_autoptr(side) receiver = side_new(1);
        converse(sender, receiver, random, ROUNDS_MAX, false);
        assert_no_error(receiver->hub.error);
        ck_assert_uint_eq(sender->hub.ended.length, MESSAGES);
        ck_assert_uint_eq(receiver->hub.ended.length, MESSAGES);
        for (uint64_t message = 0; message < MESSAGES; message++)
            for (uint64_t index = 0; index < sender->steps[message].sent.count; index++)
                if (receiver->output[message][index] !=
                    (scale + message % 2) * (message * COUNT_MAX + index + 1))
                    ck_abort_msg("seed %u: message %u is wrong", seed, (unsigned)message);
        assert_nothing_written_beyond(receiver);
    }
}
END_TEST

START_TEST(corrupt_frames_stay_within_bounds)
{
    int refusals = 0;
    for (guint32 seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(side) sender = side_new(3);
        g_autoptr(side) receiver = side_new(1);
        converse(sender, receiver, random, 200, true);
        assert_nothing_written_beyond(receiver);
        refusals += sender->hub.error != NULL || receiver->hub.error != NULL;
    }
    ck_assert_int_gt(refusals, 30);
}
END_TEST

START_TEST(a_sender_runs_only_a_window_ahead)
{
    g_autoptr(side) sender = side_new(1);
    for (uint32_t message = 0; message < MESSAGES; message++) {
        tutti_tcp_link_post_send(sender->link, transfer_for(sender, message, 512));
        serve(sender);
    }
    ck_assert_uint_eq(sender->hub.ended.length, WINDOW_BYTES / (512 * sizeof(uint64_t)));
}
END_TEST

START_TEST(a_frame_beyond_the_rules_is_refused)
{
    static const struct {
        tutti_tcp_header header;
        const char *message;
    } cases[] = {
        {{TUTTI_TCP_EAGER, 0, 99, UINT64_MAX}, "no room"},
        {{TUTTI_TCP_EAGER, 0, 99, 0}, "no room"}, /* once it has come often enough */
        {{TUTTI_TCP_DATA, 0, 99, 8}, "no room"},
        {{TUTTI_TCP_CREDIT, 1}, "malformed"},
        {{77}, "malformed"},
        {{TUTTI_TCP_MAIL, .bytes = TUTTI_TCP_MAIL_BYTES_MAX + 1}, "no room"},
    };
    g_autoptr(side) receiver = side_new(1);
    tutti_tcp_link_post_receive(receiver->link, transfer_for(receiver, 0, 1));
    for (int copy = 0; copy < 5; copy++)
        ck_assert(write(receiver->tap, &cases[_i].header, sizeof(tutti_tcp_header)) > 0);
    serve(receiver);
    assert_error(receiver->hub.error, TUTTI_ERROR_FAILED, cases[_i].message);
}
END_TEST

START_TEST(mail_that_piles_up_ends_the_link)
{
    g_autoptr(side) sender = side_new(1);
    for (uint32_t mebibytes = 0; mebibytes < TUTTI_TCP_BACKLOG_BYTES_MAX >> 20; mebibytes++) {
        assert_no_error(sender->hub.error);
        tutti_tcp_link_post_mail(sender->link, g_malloc(1), 1 << 20);
    }
    assert_error(sender->hub.error, TUTTI_ERROR_FAILED, "pile up beyond the limit of 256 MiB");
}
END_TEST

START_TEST(a_closed_stream_names_the_peer)
{
    g_autoptr(side) receiver = side_new(1);
    tutti_tcp_link_post_receive(receiver->link, transfer_for(receiver, 0, 1));
    shutdown(receiver->tap, SHUT_WR);
    serve(receiver);
    assert_error(receiver->hub.error, TUTTI_ERROR_FAILED, "lost the connection to rank 1");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, any_order_and_any_cut_deliver_the_same);
    tcase_add_test(tests, corrupt_frames_stay_within_bounds);
    tcase_add_test(tests, a_sender_runs_only_a_window_ahead);
    tcase_add_loop_test(tests, a_frame_beyond_the_rules_is_refused, 0, 6);
    tcase_add_test(tests, mail_that_piles_up_ends_the_link);
    tcase_add_test(tests, a_closed_stream_names_the_peer);
}
