/* The command as several processes, which the test starts as a launcher would. */
#include "backends/tcp/mesh.h"
#include "tests/tcp_fleet.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define BENCH "bench all_reduce --backend tcp -b 1K -e 1K -n 1 "
#define ENDLESS "bench all_reduce --backend tcp -b 16M -e 16M -n 10000000 --algorithm ring "
#define SECRET "a-secret-for-this-test-alone"

enum {
    RANKS_MAX = 4
};

/* In `variables` and `arguments`, @ stands for the rank. It prints into out<rank> and err<rank>. */
static pid_t start(uint32_t rank, const char *variables, const char *arguments)
{
    g_autofree char *program = g_shell_quote(TUTTI_COMMAND);
    g_autofree char *line =
        g_strdup_printf("exec env %s %s %s >out@ 2>err@", variables, program, arguments);
    g_strdelimit(line, "@", (char)('0' + rank));
    const pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", line, NULL);
        _exit(127);
    }
    return pid;
}

/* A job of this test's own, on one host. */
static char *as_torchrun(uint32_t size)
{
    return g_strdup_printf("RANK=@ WORLD_SIZE=%u LOCAL_WORLD_SIZE=%u TORCHELASTIC_RUN_ID=%d", size,
                           size, getpid());
}

static void start_all(pid_t *pids, uint32_t count, const char *variables, const char *arguments)
{
    for (uint32_t rank = 0; rank < count; rank++)
        pids[rank] = start(rank, variables, arguments);
}

static void assert_ends(pid_t pid, uint32_t rank, int status, const char *complaint)
{
    const int actual = exit_status_of(pid);
    g_autofree char *path = g_strdup_printf("err%u", rank);
    g_autofree char *printed = read_file(path);
    ck_assert_msg(actual == status, "rank %u: status %d: %.1000s", rank, actual, printed);
    assert_contains(printed, complaint);
}

static void assert_printed_once(uint32_t size, const char *text)
{
    for (uint32_t rank = 0; rank < size; rank++) {
        g_autofree char *path = g_strdup_printf("out%u", rank);
        g_autofree char *printed = read_file(path);
        if (rank == 0)
            assert_contains(printed, text);
        else
            ck_assert_str_eq(printed, "");
    }
}

static void check_launch(uint32_t size, const char *variables, const char *arguments,
                         const char *text)
{
    pid_t pids[RANKS_MAX];
    start_all(pids, size, variables, arguments);
    for (uint32_t rank = 0; rank < size; rank++)
        assert_ends(pids[rank], rank, 0, "");
    assert_printed_once(size, text);
}

static char *free_rendezvous(void)
{
    tutti_tcp_address address = tutti_tcp_loopback();
    close(tutti_tcp_listen(&address, NULL));
    return g_strdup_printf("--rendezvous 127.0.0.1:%u", ntohs(address.v4.sin_port));
}

#define OUTER_STEP "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=9 SLURM_STEP_NODELIST=n[1-9] "

static const struct {
    uint32_t processes;
    const char *variables, *arguments, *text;
} launches[] = {
    {3, OUTER_STEP "RANK=@ WORLD_SIZE=3 MASTER_ADDR=localhost MASTER_PORT=$PPID", "", "3 ranks"},
    {3, OUTER_STEP "OMPI_COMM_WORLD_RANK=@ OMPI_COMM_WORLD_SIZE=3 PMIX_NAMESPACE=$PPID", "",
     "3 ranks"},
    {3, "SLURM_PROCID=@ SLURM_STEP_NUM_TASKS=3 SLURM_STEP_NODELIST=n1 SLURM_JOB_ID=$PPID",
     "--ranks 2", "2 ranks"},
    {1, "SLURM_PROCID=0 SLURM_NTASKS=9", "", "2 ranks"},
    {1, OUTER_STEP "SLURM_PTY_PORT=1", "", "2 ranks"},
    {1, OUTER_STEP, "--world-size 1 --ranks 3", "3 ranks"},
    {1, "RANK=0 WORLD_SIZE=1", "", "1 rank"},
};

START_TEST(the_launcher_is_told_from_the_environment)
{
    g_autofree char *arguments = g_strconcat(BENCH, launches[_i].arguments, NULL);
    check_launch(launches[_i].processes, launches[_i].variables, arguments, launches[_i].text);
}
END_TEST

static const struct {
    const char *variables, *arguments, *complaint;
} refusals[] = {
    {"RANK=0", "", "RANK is set, but not WORLD_SIZE"},
    {"PMI_RANK=2 PMI_SIZE=2", "", "PMI_RANK is 2, which is not below PMI_SIZE"},
    {"RANK=-1 WORLD_SIZE=2", "", "RANK: expected a whole number"},
    {"RANK=0 WORLD_SIZE=4097", "", "may have 4096 ranks"},
    {"PMI_ID=0 PMI_PORT=x:1", "", "-pmi-port"},
    {"PMI_RANK=0 PMI_SIZE=2 MPI_LOCALNRANKS=1", "", "give --rendezvous HOST"},
    {"JOB_COMPLETION_INDEX=0", "", "give --world-size N"},
    {"JOB_COMPLETION_INDEX=0", "--ranks 2", "give --rendezvous HOST"},
    {OUTER_STEP, "", "need a secret"},
    {OUTER_STEP "TUTTI_SECRET=short", "", "needs at least 16"},
    {OUTER_STEP, "--secret-file absent", "absent"},
    {OUTER_STEP, "--secret-file - </dev/null", "only srun copies it"},
    {OUTER_STEP, "--secret-file - </dev/zero", "is too long"},
    {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_NODELIST=n[", "", "not a list"},
    {"", "--rendezvous localhost", "give --rank N"},
    {"", "--rank 2 --world-size 2", "no rank 2 among 2"},
    {"", "--rank 0 --world-size 2 --rendezvous localhost:65536", "expected HOST or HOST:PORT"},
    {"", "--interface lo,,x", "expected 1 to 64 names"},
};

START_TEST(a_launch_that_cannot_work_is_refused)
{
    g_autofree char *arguments = g_strconcat(BENCH, refusals[_i].arguments, NULL);
    assert_ends(start(0, refusals[_i].variables, arguments), 0, 2, refusals[_i].complaint);
}
END_TEST

START_TEST(the_simulator_runs_once)
{
    g_autofree char *variables = as_torchrun(3);
    check_launch(3, variables, "bench all_reduce -b 1K -e 1K", "on sim");
    assert_ends(start(1, variables, "run all_reduce"), 1, 0, "nothing was run here");
}
END_TEST

START_TEST(dumps_are_checked_whatever_the_rank)
{
    assert_ends(start(0, "", "run all_reduce --count 9 --dump-inputs in"), 0, 0, "");
    assert_ends(start(1, "RANK=@ WORLD_SIZE=2", "verify all_reduce --input in --against in"), 1, 1,
                "mismatch");
}
END_TEST

START_TEST(a_launch_of_one_that_hides_a_larger_one_is_noted)
{
    const char *variables = "RANK=0 WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=@ OMPI_COMM_WORLD_SIZE=8";
    assert_ends(start(1, variables, BENCH), 1, 0, "unset RANK and WORLD_SIZE to follow mpirun");
}
END_TEST

START_TEST(a_launch_acts_out_faults_claims_and_records)
{
    g_autofree char *variables = as_torchrun(3);
    write_file("s.xml",
               "<scenario errors='allowed'>"
               "<collective op='barrier'><fault kind='crash' rank='2'/></collective>"
               "<collective op='barrier'><fault kind='pause' rank='1' for='9ms'/></collective>"
               "<claim pattern='e.[0:6]' per-rank='2' hold='1ms'/></scenario>");
    check_launch(3, variables, "run s.xml --backend tcp --record r", "rank 2 crashed");
    g_auto(command_result) replayed = run_tutti("verify r");
    assert_status(replayed, 0);
    assert_contains(replayed.out, "6 uids held");
}
END_TEST

START_TEST(a_scenario_takes_the_launch_or_its_first_ranks)
{
    g_autofree char *variables = as_torchrun(3);
    write_file("s.xml", "<scenario><collective op='all_gather' count='6'/></scenario>");
    check_launch(3, variables, "verify s.xml --dump all", "1 passed");
    ck_assert(g_file_test("all/rank2.safetensors", G_FILE_TEST_EXISTS));

    g_auto(command_result) recorded = run_tutti("run s.xml --update");
    ck_assert_int_eq(recorded.status, 0);
    check_launch(3, variables, "verify s.xml --dump two", "1 passed");
    ck_assert(!g_file_test("two/rank2.safetensors", G_FILE_TEST_EXISTS));

    pid_t pids[RANKS_MAX];
    start_all(pids, 3, variables, "verify s.xml --ranks 4");
    for (uint32_t rank = 0; rank < 3; rank++)
        assert_ends(pids[rank], rank, 2, "this takes 4 ranks, but 3 were launched");
}
END_TEST

static const struct {
    uint32_t odd;
    const char *usual, *other, *complaint;
} differences[] = {
    {0, "-b 1638400 -e 1638400", "-b 131072000 -e 131072000",
     "rank 0 on here was started with --minbytes 125MiB, but rank 1 with --minbytes 1600KiB"},
    {3, "-b 1638400 -e 1600K", "-b 1638392 -e 1638392",
     "rank 3 on here was started with --minbytes 1638392"},
    {2, "-d float", "-d int32", "--datatype int32, but rank 0 with --datatype float"},
    {1, "-o sum", "-o max", "--op max, but rank 0 with --op sum"},
    {1, "", "--algorithm ring", "--algorithm ring, but rank 0 with "},
};

START_TEST(ranks_with_other_arguments_are_refused_before_data_moves)
{
    g_autofree char *job = as_torchrun(RANKS_MAX);
    g_autofree char *variables = g_strconcat(job, " TUTTI_HOST=here", NULL);
    pid_t pids[RANKS_MAX];
    for (uint32_t rank = 0; rank < RANKS_MAX; rank++) {
        g_autofree char *arguments = g_strconcat(
            "bench all_reduce --backend tcp --dump dump ",
            rank == differences[_i].odd ? differences[_i].other : differences[_i].usual, NULL);
        pids[rank] = start(rank, variables, arguments);
    }
    for (uint32_t rank = 0; rank < RANKS_MAX; rank++)
        assert_ends(pids[rank], rank, 1, differences[_i].complaint);
    ck_assert(!g_file_test("dump", G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(ranks_that_never_come_are_named)
{
    g_autofree char *variables = as_torchrun(4);
    pid_t pids[RANKS_MAX];
    start_all(pids, 2, variables, BENCH "--join-timeout 1s");
    for (uint32_t rank = 0; rank < 2; rank++)
        assert_ends(pids[rank], rank, 1, "rank 2 never arrived; rank 3 never arrived");
    assert_ends(start(1, variables, BENCH "--join-timeout 50ms"), 1, 1, "cannot join rank 0");
}
END_TEST

START_TEST(too_few_open_files_are_blamed_on_no_rank)
{
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}), 0);
    g_autofree char *variables = as_torchrun(100);
    assert_ends(start(0, variables, BENCH), 0, 3, "needs 532 open files, but may have 256");
}
END_TEST

static pid_t child_of(pid_t parent)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", parent, parent);
    for (;; g_usleep(1000)) {
        g_autofree char *children = read_file(path);
        if (*children != '\0')
            return (pid_t)g_ascii_strtoll(children, NULL, 10);
    }
}

static const struct {
    uint32_t rank;
    int signal;
    const char *complaint;
} blows[] = {
    {2, SIGKILL, "rank 2 has ended"},
    {2, SIGSTOP, "rank 2 does not respond"},
    {0, SIGKILL, "rank 0 has ended"},
    {0, SIGSTOP, "rank 0 does not respond"},
};

START_TEST(every_survivor_names_the_process_that_died_or_stopped)
{
    g_autofree char *variables = as_torchrun(RANKS_MAX);
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    pid_t pids[RANKS_MAX];
    start_all(pids, RANKS_MAX, variables, ENDLESS "--timeout 1s --join-timeout 60s");
    child_of(pids[RANKS_MAX - 1]);
    const pid_t victim = pids[blows[_i].rank];
    const pid_t orphan = child_of(victim);
    g_usleep(100 * 1000);
    kill(victim, blows[_i].signal);
    for (uint32_t rank = 0; rank < RANKS_MAX; rank++)
        if (pids[rank] != victim)
            assert_ends(pids[rank], rank, 1, blows[_i].complaint);

    kill(victim, SIGKILL);
    exit_status_of(victim);
    exit_status_of(orphan);
    ck_assert_int_eq(waitpid(-1, NULL, WNOHANG), -1);
}
END_TEST

START_TEST(the_secret_may_come_in_three_ways_and_must_match)
{
    g_autofree char *place = free_rendezvous();
    g_autofree char *common = g_strconcat(BENCH "--world-size 3 ", place, NULL);
    g_autofree char *by_file = g_strconcat(common, " --secret-file secret", NULL);
    g_autofree char *by_input = g_strconcat(common, " --secret-file - <secret", NULL);
    write_file("secret", "\xef\xbb\xbf" SECRET "\r\n");
    pid_t pids[] = {start(0, "JOB_COMPLETION_INDEX=@", by_file),
                    start(1, "JOB_COMPLETION_INDEX=@", by_input), 0};
    assert_ends(start(2, "JOB_COMPLETION_INDEX=@ TUTTI_SECRET=x" SECRET, common), 2, 1,
                "has another secret");
    pids[2] = start(2, "JOB_COMPLETION_INDEX=@ TUTTI_SECRET=" SECRET, common);
    for (uint32_t rank = 0; rank < 3; rank++)
        assert_ends(pids[rank], rank, 0, "");
    assert_printed_once(3, "3 ranks");
}
END_TEST

static void assert_hidden(pid_t pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    g_autofree char *text = NULL;
    gsize size = 0;
    ck_assert(g_file_get_contents(path, &text, &size, NULL));
    ck_assert_ptr_null(memmem(text, size, SECRET, strlen(SECRET)));
}

START_TEST(ps_does_not_show_the_secret)
{
    g_autofree char *place = free_rendezvous();
    g_autofree char *arguments = g_strconcat(ENDLESS "--rank @ --world-size 2 ", place, NULL);
    pid_t pids[2];
    start_all(pids, 2, "TUTTI_SECRET=" SECRET, arguments);
    for (uint32_t rank = 0; rank < 2; rank++) {
        const pid_t both[] = {child_of(pids[rank]), pids[rank]};
        for (int index = 0; index < 2; index++) {
            assert_hidden(both[index], "cmdline");
            assert_hidden(both[index], "environ");
        }
    }
    kill(pids[0], SIGTERM);
    ck_assert_int_eq(exit_status_of(pids[0]), -SIGTERM);
    assert_ends(pids[1], 1, 1, "rank 0 at 127.0.0.1 has ended");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_launcher_is_told_from_the_environment, 0,
                        G_N_ELEMENTS(launches));
    tcase_add_loop_test(tests, a_launch_that_cannot_work_is_refused, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(tests, the_simulator_runs_once);
    tcase_add_test(tests, dumps_are_checked_whatever_the_rank);
    tcase_add_test(tests, a_launch_of_one_that_hides_a_larger_one_is_noted);
    tcase_add_test(tests, a_launch_acts_out_faults_claims_and_records);
    tcase_add_test(tests, a_scenario_takes_the_launch_or_its_first_ranks);
    tcase_add_loop_test(tests, ranks_with_other_arguments_are_refused_before_data_moves, 0,
                        G_N_ELEMENTS(differences));
    tcase_add_test(tests, ranks_that_never_come_are_named);
    tcase_add_test(tests, too_few_open_files_are_blamed_on_no_rank);
    tcase_add_loop_test(tests, every_survivor_names_the_process_that_died_or_stopped, 0,
                        G_N_ELEMENTS(blows));
    tcase_add_test(tests, the_secret_may_come_in_three_ways_and_must_match);
    tcase_add_test(tests, ps_does_not_show_the_secret);
}
