/* Reads the sources: a room includes only lower rooms, and ref/ is pure. */
#include "tests/support.h"

static const struct {
    const char *name;
    int floor;
} rooms[] = {
    {"include", 0}, {"base", 1},    {"ref", 2}, {"model", 3},   {"sim", 4}, {"backends", 4},
    {"reports", 5}, {"formats", 5}, {"run", 6}, {"studies", 7}, {"cli", 8}, {"api", 8},
};

/* GLib's one header declares its I/O too, so calls are checked as well as includes. */
static const struct {
    const char *pattern, *what;
} impurities[] = {
    {"#\\s*include\\s*(<(?!(glib|stdbool|stddef|stdint|stdarg|stdlib|string|inttypes|limits|float|"
     "math|fenv|errno|xxhash|[a-z]*intrin)\\.h>)|\"base/file\\.h).*",
     "a header that is not known to be pure"},
    {"(?<![\\w.>])(g_print(err)?|g_(log|message|warning|debug)|g_(file|dir|io|spawn|main)_\\w+|"
     "tutti_file_\\w+|g_getenv|getenv|system|exit)\\s*\\(",
     "input or output"},
    {"(?<![\\w.>])(g_get_\\w+_time|g_(timer|date_time)_\\w+|g_usleep|time|clock\\w*)\\s*\\(",
     "a clock"},
    {"\\bg_(thread|mutex|cond|once|atomic|async)_\\w+|\\b(_Thread_local|__thread)\\b", "threads"},
    {"(?<![\\w.>])(g_random_\\w+|s?rand(om)?)\\s*\\(", "randomness from outside the seed"},
    {"^( *static "
     "+|(?!typedef|extern|struct|enum|union)(?=\\w))((?!\\bconst\\b)[^(){}\\n])+(=|\\S;$)",
     "a mutable global"},
};

static int room_of(const char *path)
{
    for (int room = 0; room < (int)G_N_ELEMENTS(rooms); room++)
        if (g_str_has_prefix(path, rooms[room].name) && path[strlen(rooms[room].name)] == '/')
            return room;
    return -1;
}

static void check_includes(const char *path, const char *code, GString *violations)
{
    g_autoptr(GRegex) regex = g_regex_new("#\\s*include\\s*([\"<])([^\">]+)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const int own = room_of(path);
    for (g_regex_match(regex, code, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *quote = g_match_info_fetch(match, 1);
        g_autofree char *header = g_match_info_fetch(match, 2);
        const int other = room_of(header);
        if (strstr(header, "..") != NULL || (other < 0 && quote[0] == '"'))
            g_string_append_printf(violations, "%s: %s is not a path from a room\n", path, header);
        else if (other >= 0 && other != own && rooms[other].floor >= rooms[own].floor)
            g_string_append_printf(violations, "%s: %s is not in a lower room\n", path, header);
    }
}

static void check_purity(const char *path, const char *code, GString *violations)
{
    for (size_t index = 0; index < G_N_ELEMENTS(impurities); index++) {
        g_autoptr(GRegex) regex =
            g_regex_new(impurities[index].pattern, G_REGEX_MULTILINE, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, code, 0, &match))
            continue;
        g_autofree char *text = g_match_info_fetch(match, 0);
        g_string_append_printf(violations, "%s: %s: %s\n", path, impurities[index].what, text);
    }
}

static void check_file(const char *path, const char *text, GString *violations)
{
    /* Drops comments, and strings other than the names of headers. */
    g_autoptr(GRegex) prose = g_regex_new(
        "(#\\s*include[^\\n]*)|/\\*.*?\\*/|//[^\\n]*|'(\\\\.|[^'])+'|\"(\\\\.|[^\"])*\"",
        G_REGEX_DOTALL, 0, NULL);
    g_autofree char *code = g_regex_replace(prose, text, -1, 0, "\\1", 0, NULL);
    check_includes(path, code, violations);
    if (g_str_has_prefix(path, "ref/"))
        check_purity(path, code, violations);
}

/* Returns the number of source files at or below `path`. */
static int check_tree(const char *root, const char *path, GString *violations)
{
    g_autofree char *full_path = g_build_filename(root, path, NULL);
    if (g_regex_match_simple("\\.(c|h|cc|cpp|cu|cuh)$", path, 0, 0)) {
        g_autofree char *text = read_file(full_path);
        check_file(path, text, violations);
        return 1;
    }
    int files = 0;
    g_autoptr(GDir) folder = g_dir_open(full_path, 0, NULL);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        files += check_tree(root, child, violations);
    }
    return files;
}

static int check_rooms(const char *root, GString *violations)
{
    int files = 0;
    for (size_t room = 0; room < G_N_ELEMENTS(rooms); room++)
        files += check_tree(root, rooms[room].name, violations);
    return files;
}

START_TEST(the_sources_keep_to_their_rooms)
{
    g_autofree char *root = source_path(".");
    g_autoptr(GString) violations = g_string_new(NULL);
    ck_assert_int_gt(check_rooms(root, violations), 50);
    ck_assert_msg(violations->len == 0, "\n%.3000s", violations->str);
}
END_TEST

static const struct {
    const char *path, *text, *complaint;
} planted[] = {
    {"ref/deep/er/a.c", "#include \"sim/engine.h\"\n", "sim/engine.h is not in a lower room"},
    {"backends/a.h", "#include \"sim/engine.h\"\n", "not in a lower room"},
    {"base/a.c", "# include <cli/command.h>\n", "not in a lower room"},
    {"api/a.c", "#include \"cli/command.h\"\n", "not in a lower room"},
    {"sim/a.c", "#include \"base/../run/plan.h\"\n", "not a path from a room"},
    {"sim/a.c", "#include \"tests/support.h\"\n", "not a path from a room"},
    {"ref/a.c", "#include <stdio.h>\n", "not known to be pure"},
    {"ref/a.c", "#include \"base/file.h\"\n", "not known to be pure"},
    {"ref/a.c", "    quote = '\"'; g_printerr(\"x\");\n", "input or output"},
    {"ref/a.c", "    now = g_get_monotonic_time();\n", "a clock"},
    {"ref/a.c", "    g_thread_new(NULL, work, NULL);\n", "threads"},
    {"ref/a.c", "    pick = g_random_int();\n", "randomness"},
    {"ref/a.c", "    static int calls = 0;\n", "a mutable global"},
    {"ref/a.c", "uint64_t table[4];\n", "a mutable global"},
};

START_TEST(catches_a_planted_violation)
{
    write_file(planted[_i].path, planted[_i].text);
    g_autoptr(GString) violations = g_string_new(NULL);
    ck_assert_int_eq(check_rooms(".", violations), 1);
    assert_contains(violations->str, planted[_i].path);
    assert_contains(violations->str, planted[_i].complaint);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, the_sources_keep_to_their_rooms);
    tcase_add_loop_test(tests, catches_a_planted_violation, 0, G_N_ELEMENTS(planted));
}
