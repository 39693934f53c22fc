/* Reading the JSON of a tokenizer. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "formats/tokenizer/unicode.h"

#define TUTTI_TOKEN_ID_BITS 21
#define TUTTI_TOKEN_IDS_MAX (1U << TUTTI_TOKEN_ID_BITS)

/* A file's object, with Jansson's `flags`. Errors name the file. */
json_t *tutti_document_load(const char *path, size_t flags, GError **error);

/* Appends what a key of such an object stands for, which may hold zeros. */
void tutti_document_append_key(GString *to, const char *key);

/* Null for a member that is null, too. */
json_t *tutti_document_get(const json_t *object, const char *key);

/* Of a string; else empty. */
tutti_utf8 tutti_document_string(const json_t *string);

bool tutti_document_text(const json_t *object, const char *key, tutti_utf8 *text, GError **error);

/* Leaves the flag as it is where the member is absent. */
bool tutti_document_flag(const json_t *object, const char *key, bool *flag, GError **error);

/* The place of a member's text among `names`, which end with null. Refuses another by name. */
bool tutti_document_choice(const json_t *object, const char *key, const char *const *names,
                           unsigned *choice, GError **error);

bool tutti_document_id(const json_t *number, uint32_t *id, GError **error);

/* Reads each part of a Sequence, whose list is `list_key`, or else the one part, if there is one.
 */
typedef bool tutti_document_reader(const json_t *part, void *context, GError **error);
bool tutti_document_read_parts(const json_t *part, const char *list_key,
                               tutti_document_reader *read, void *context, GError **error);

/* A short quotation for a message. */
char *tutti_document_quote(tutti_utf8 text);
