#include "cli/argparse.h"

#include <string.h>

static bool is_flag(const char *argument)
{
    return argument[0] == '-' && argument[1] != '\0' && argument[1] != '.' &&
           !g_ascii_isdigit(argument[1]);
}

static bool starts_name(const tutti_option *option, const char *prefix)
{
    g_autofree char *start = g_strndup(option->name, strlen(prefix));
    return tutti_name_equal(start, prefix);
}

/* `found` stays null for an unknown name. */
static bool find_by_name(const tutti_flags *flags, uint32_t script_tables, const char *name,
                         const tutti_option **found, GError **error)
{
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    uint32_t script_matches = 0;
    for (uint32_t table = 0; flags[table].options != NULL; table++)
        for (const tutti_option *option = flags[table].options; option->name != NULL; option++) {
            if (tutti_name_equal(option->name, name)) {
                *found = option;
                return true;
            }
            if (!starts_name(option, name) || (table >= script_tables && script_matches > 0))
                continue;
            g_ptr_array_add(matches, (void *)option);
            script_matches += table < script_tables;
        }
    if (matches->len > 1)
        return tutti_refuse(error, "--%.80s could mean --%s or --%s", name,
                            ((const tutti_option *)matches->pdata[0])->name,
                            ((const tutti_option *)matches->pdata[1])->name);
    *found = matches->len == 1 ? matches->pdata[0] : NULL;
    return true;
}

static const tutti_option *find_by_letter(const tutti_flags *flags, char letter)
{
    for (; flags->options != NULL; flags++)
        for (const tutti_option *option = flags->options; option->name != NULL; option++)
            if (option->letter == letter)
                return option;
    return NULL;
}

static bool takes_several(const tutti_option *option)
{
    return option->placeholder != NULL && g_str_has_suffix(option->placeholder, "...");
}

static void append_value(GString *flag, const tutti_option *option, const char *value)
{
    if (takes_several(option)) {
        g_autofree char *quoted = g_shell_quote(value);
        g_string_append_printf(flag, "%s%s", flag->str[flag->len - 1] == '=' ? "" : " ", quoted);
        return;
    }
    const bool is_number = option->kind == TUTTI_OPTION_NUMBER || option->kind == TUTTI_OPTION_REAL;
    for (const char *next = value; *next != '\0'; next++) {
        const bool only_groups =
            *next == '_' && next > value && g_ascii_isdigit(next[-1]) && g_ascii_isdigit(next[1]);
        if (!is_number || !(only_groups || (*next == '+' && next == value)))
            g_string_append_c(flag, *next);
    }
}

/* `attached` is the value that came within the flag, or null. Moves `rest` past those it takes. */
static char *with_values(const tutti_option *option, const char *attached, char ***rest,
                         GError **error)
{
    const bool is_switch = option->kind == TUTTI_OPTION_SWITCH;
    const bool has_next = **rest != NULL && !is_flag(**rest);
    if (is_switch ? attached != NULL : attached == NULL && !has_next) {
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_INPUT, "--%s takes %s value", option->name,
                    is_switch ? "no" : "a");
        return NULL;
    }
    GString *flag = g_string_new(NULL);
    g_string_printf(flag, "--%s%s", option->name, is_switch ? "" : "=");
    if (!is_switch)
        append_value(flag, option, attached != NULL ? attached : *(*rest)++);
    while (takes_several(option) && attached == NULL && **rest != NULL && !is_flag(**rest))
        append_value(flag, option, *(*rest)++);
    return g_string_free(flag, FALSE);
}

/* An unknown flag stays as it is, for the parser to explain. */
static char *rewrite_flag(const tutti_flags *flags, uint32_t script_tables, char ***rest,
                          GError **error)
{
    const char *flag = *(*rest)++;
    const tutti_option *option = NULL;
    const char *end = flag + 2;
    if (flag[1] == '-') {
        end += strcspn(end, "=");
        g_autofree char *name = g_strndup(flag + 2, (size_t)(end - flag - 2));
        if (!find_by_name(flags, script_tables, name, &option, error))
            return NULL;
    } else {
        option = find_by_letter(flags, flag[1]);
    }
    if (option == NULL)
        return g_strdup(flag);
    return with_values(option, *end == '\0' ? NULL : end + (*end == '='), rest, error);
}

GStrv tutti_argparse_rewrite(char **arguments, const tutti_flags *flags, uint32_t script_tables,
                             GError **error)
{
    g_autoptr(GStrvBuilder) rewritten = g_strv_builder_new();
    for (bool flags_ended = false; *arguments != NULL;) {
        flags_ended |= strcmp(*arguments, "--") == 0;
        g_autofree char *next = !flags_ended && is_flag(*arguments)
                                    ? rewrite_flag(flags, script_tables, &arguments, error)
                                    : g_strdup(*arguments++);
        if (next == NULL)
            return NULL;
        g_strv_builder_add(rewritten, next);
    }
    return g_strv_builder_end(rewritten);
}

GStrv tutti_argparse_values(const char *text)
{
    GStrv values = NULL;
    if (text == NULL || !g_shell_parse_argv(text, NULL, &values, NULL))
        return g_new0(char *, 1);
    return values;
}
