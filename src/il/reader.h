/* What the files that read the top level of the IL share. There, line ends are mostly blanks. */
#ifndef PHIAL_IL_READER_H
#define PHIAL_IL_READER_H

#include "il/mnemonics.h"
#include "il/parse.h"
#include "ir/front/control.h"
#include "ir/front/define.h"

#define TOO_MANY_INSTS "$%.*s has more than the limit of %d instructions"

/* A label whose address is taken, and where that first happens. */
struct addressed_label {
    struct string name;
    source_place place;
};

struct block_address {
    symbol_index function, symbol;
    struct addressed_label label;
};

/* Those of one file. */
struct block_addresses {
    VEC(struct block_address) all;
    struct names labels;
    struct map symbols; /* by function and label */
};

/* A definition's recipe: a function as skimming leaves it, from its '(' to its '}' or to the end of
 * the file. Its `$` names are the definition's references, in order. */
struct function_text {
    struct string text; /* padded */
    source_place place;
    file_index debug_file;              /* or NONE */
    bool is_built;                      /* it follows the word `built` */
    struct passing result;              /* TYPE_VOID if there is none */
    const aggregate_index *named_types; /* what its `:` names mean, in order; NONE if unknown */
    const struct mnemonic_index *mnemonics;
    struct result_list results;        /* if they are in parentheses, in place of `result` */
    struct addressed_label *addressed; /* one for each of the definition's `blocks` */
};

struct reader {
    struct lexer lexer;
    const char *at;
    struct module *module;
    struct arena *arena;
    struct names symbols, types, debug_files; /* values: 1 + an index in the module */
    struct names debug_types;                 /* likewise; zeroed until there is one */
    file_index debug_file;
    bool is_built, adds_underscore;
    const struct mnemonic_index *mnemonics;
    VEC(struct reference) references; /* of the function that is being skimmed, as are */
    index_vec named_types;
    struct data_builder data;
    struct block_addresses blocks;
};

/* Skips blanks, comments and line ends, and returns the byte after them, or 0 at the end. */
char ph_next_token(struct reader *reader);

/* Each of these first does the same. */
void ph_expect_char(struct reader *reader, char c);
bool ph_accept_word(struct reader *reader, struct string word);
/* Reads an integer from 0 to `limit`. `what` names it in messages. */
uint64_t ph_read_count(struct reader *reader, const char *what, uint64_t limit);
/* Reads `align N` if it is there, and otherwise returns 0. */
uint32_t ph_read_alignment(struct reader *reader);
symbol_index ph_read_symbol(struct reader *reader);
/* Reads and decodes a string that will end in a zero byte. */
struct string ph_read_text(struct reader *reader, const char *what);

/* The `dbgtype` that `:name` means here, or NONE. */
static inline uint32_t find_debug_type(const struct reader *reader, struct string name)
{
    const struct names *names = &reader->debug_types;
    return names->entries.count ? names->entries.at[ph_find_name(names, name)].value - 1 : NONE;
}

/* Reads the `@label` that stands right after a function's name. */
symbol_index ph_read_block_address(struct reader *reader, symbol_index function);
/* Defines all those, at the end of a file. */
void ph_define_blocks(struct reader *reader);

/* The aggregate that `:name` means here, or NONE. */
aggregate_index ph_find_type(const struct reader *reader, struct string name);
aggregate_index ph_read_type_name(struct reader *reader);
_Noreturn void ph_fail_unknown_type(const struct lexer *lexer, const char *at);

/* The type whose letter is the next word, or NUM_SCALARS. */
enum scalar ph_scalar_at(const struct reader *reader);

/* Recognises w, l, s, d, sb, ub, sh, uh and the vectors. */
bool ph_scalar_passing(struct string word, struct passing *passing);

/* These read what follows the keyword, or for data and functions, the name. */
void ph_read_type(struct reader *reader);
void ph_read_data(struct reader *reader, struct definition *definition);
struct function_text *ph_skim_function(struct reader *reader, struct definition *definition,
                                       struct passing result);

#endif
