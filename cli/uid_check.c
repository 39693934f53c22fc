#include "cli/uid.h"
#include "formats/lines.h"
#include "ref/uid/grammar.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    bool prefix, split, json;
} settings;

static const tutti_option options[] = {
    {"prefix", TUTTI_OPTION_SWITCH, offsetof(settings, prefix),
     "Expect prefixes, such as ffn. or ffn.24."},
    {"split", TUTTI_OPTION_SWITCH, offsetof(settings, split),
     "Print what comes before the last coordinate, a tab, and that coordinate"},
    {"json", TUTTI_OPTION_SWITCH, offsetof(settings, json), "Print the results as JSON"},
    {NULL},
};

typedef struct {
    settings given;
    uint64_t valid, invalid;
    json_t *results; /* with --json */
} tally;

static json_t *json_text(const char *text, size_t length)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    return json_string(valid);
}

static json_t *result_of(const char *text, const GError *flaw)
{
    json_t *result = json_pack("{s:o, s:b, s:s*}", "text", json_text(text, strlen(text)), "valid",
                               flaw == NULL, "reason", flaw != NULL ? flaw->message : NULL);
    tutti_uid_cut cut;
    if (flaw == NULL && tutti_uid_cut_text(text, &cut, NULL)) {
        json_object_set_new(result, "prefix", json_text(text, cut.prefix_bytes));
        json_object_set_new(result, "coordinate",
                            json_stringn(text + cut.prefix_bytes, cut.coordinate_bytes));
    }
    return result;
}

/* `line` is 0 for an operand. */
static bool check_one(char *text, uint64_t line, void *context, G_GNUC_UNUSED GError **error)
{
    tally *self = context;
    g_autoptr(GError) flaw = NULL;
    tutti_uid_cut cut = {0};
    const bool is_valid =
        (self->given.prefix ? tutti_uid_check_prefix_text : tutti_uid_check_text)(text, &flaw) &&
        (!self->given.split || tutti_uid_cut_text(text, &cut, &flaw));
    self->valid += is_valid;
    self->invalid += !is_valid;
    if (self->given.json)
        json_array_append_new(self->results, result_of(text, flaw));
    else if (!is_valid && line > 0)
        fprintf(stderr, "tutti: line %" PRIu64 ": %s\n", line, flaw->message);
    else if (!is_valid)
        fprintf(stderr, "tutti: %s\n", flaw->message);
    else if (self->given.split)
        printf("%.*s\t%.*s\n", (int)cut.prefix_bytes, text, (int)cut.coordinate_bytes,
               text + cut.prefix_bytes);
    return true;
}

static bool check_all(char **operands, tally *self, GError **error)
{
    const bool reads_input =
        operands[0] == NULL || (strcmp(operands[0], "-") == 0 && operands[1] == NULL);
    if (!reads_input) {
        for (; *operands != NULL; operands++)
            check_one(*operands, 0, self, error);
        return true;
    }
    /* An unset shell variable, or a pipe from a command that failed, must not pass. */
    return tutti_lines_read("-", check_one, self, error) &&
           (self->valid + self->invalid > 0 ||
            tutti_refuse(error, "expected a TEXT, or lines on standard input"));
}

static int run(const tutti_command *command, char **arguments, GError **error)
{
    tally self = {0};
    const tutti_flags flags[] = {{options, &self.given}, {NULL}};
    g_auto(GStrv) operands = tutti_command_parse(command, arguments, flags, 0, UINT32_MAX, error);
    if (operands == NULL)
        return TUTTI_ERROR_INPUT;
    self.results = json_array();
    if (check_all(operands, &self, error) && self.given.json)
        tutti_print_json(json_pack("{s:I, s:I, s:O}", "passed", (json_int_t)self.valid, "failed",
                                   (json_int_t)self.invalid, "texts", self.results));
    json_decref(self.results);
    return self.invalid > 0 ? TUTTI_ERROR_FAILED : 0;
}

const tutti_command tutti_uid_check_command = {
    .name = "uid check",
    .operands = "[TEXT...]",
    .summary = "Check that texts are valid uids or prefixes, and split them",
    .details = "Without a TEXT it reads standard input, one a line. It exits with 0 if all are\n"
               "valid, and otherwise with 1 and the reasons.\n\n"
               "Examples:\n"
               "  tutti uid check ffn.24.215\n"
               "  tutti uid check --prefix ffn.24.\n"
               "  tutti uid check --split <uids.txt\n",
    .run = run,
};
