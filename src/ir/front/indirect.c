/* The addresses of blocks, and the jumps to them, while a body is being built.
 *
 * With n jumps that may each go to any of n blocks, there would be n * n edges. So the jumps that
 * list no targets all lead to one more, which lists them all. funnel.c does the rest. */
#include "ir/front/indirect.h"

#include "ir/front/define.h"
#include "ir/front/finish.h"

void ph_name_block(struct module *module, symbol_index block, symbol_index function,
                   struct string label)
{
    struct string owner = module->symbols.at[function].name;
    struct string parts[] = {STRING(BLOCK_PREFIX), owner, STRING("@"), label};
    char *name =
        NEW(module->arena, char, sizeof BLOCK_PREFIX + (uint64_t)owner.length + label.length);
    uint32_t length = 0;
    for (size_t i = 0; i < COUNT_OF(parts); length += parts[i++].length)
        if (parts[i].length)
            memcpy(name + length, parts[i].at, parts[i].length);
    module->symbols.at[block].name = (struct string){name, length};
}

symbol_index ph_add_block_symbol(struct module *module, symbol_index function, struct string label)
{
    symbol_index block = ph_add_symbol(module, label, true);
    module->symbols.at[block].is_block = true;
    module->symbols.at[block].returns_twice = false;
    ph_name_block(module, block, function, label);
    return block;
}

void ph_define_block(struct module *module, symbol_index block, symbol_index function,
                     source_place place)
{
    struct item *item = NEW(module->arena, struct item, 1);
    *item = (struct item){ITEM_ADDRESS, sizeof(uint64_t), .symbol = function};
    ph_define(module, &(struct definition){.symbol = block,
                                           .place = place,
                                           .items = item,
                                           .num_items = 1,
                                           .align = 1,
                                           .is_block = true});
}

static struct indirect_jumps *indirect_jumps_of(struct body *body)
{
    if (!body->indirect) {
        body->indirect = NEW(body->scratch, struct indirect_jumps, 1);
        *body->indirect = (struct indirect_jumps){.shared = NONE};
    }
    return body->indirect;
}

void ph_add_addressed_label(struct body *body, struct label_use label)
{
    struct indirect_jumps *jumps = indirect_jumps_of(body);
    VEC_PUSH(body->scratch, jumps->addressed, label);
}

static void add_distinct_successors(struct body *body, const struct label_use *targets,
                                    uint32_t count)
{
    struct map listed = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *seen = map_slot(body->scratch, &listed, targets[i].label);
        if (*seen == NONE)
            add_successor(body, targets[i]);
        *seen = true;
    }
}

void ph_end_with_indirect_jump(struct body *body, ref address, const struct label_use *targets,
                               uint32_t count, source_place place)
{
    struct indirect_jumps *jumps = indirect_jumps_of(body);
    if (count == 0)
        VEC_PUSH(body->scratch, jumps->unlisted, body->at.point.block);
    add_distinct_successors(body, targets, count);
    end_block(body, OP_IJMP, place)->args[0] = address;
}

static void check_addressed(const struct body *body, struct label_use use, source_place unlisted)
{
    block_index block = body->blocks.at[use.label];
    if (block == NONE)
        REFUSE(body, FLAW_LABEL_UNDEFINED, use.place, .label = use.label);
    if (block == 0)
        REFUSE(body, FLAW_JUMP_TO_ENTRY, use.place, .label = use.label);
    const struct func *f = body->at.f;
    if (unlisted != NONE && inst_at(f, block_at(f, block)->first)->op == OP_PHI)
        ph_fail(body->scratch->fault, PHIAL_ERR_INPUT, unlisted,
                "the jump must list its targets, since a block whose address is taken has a phi");
}

void ph_close_indirect_jumps(struct body *body)
{
    struct func *f = body->at.f;
    struct indirect_jumps *jumps = body->indirect;
    bool has_unlisted = jumps->unlisted.count != 0;
    source_place place =
        has_unlisted ? inst_at(f, block_at(f, jumps->unlisted.at[0])->last)->place : NONE;
    for (uint32_t i = 0; i < jumps->addressed.count; i++)
        check_addressed(body, jumps->addressed.at[i], place);
    if (!has_unlisted)
        return;
    /* A body is also checked when the rest of its file, which may take addresses, is in error. */
    if (jumps->addressed.count == 0 && !body->check_only)
        ph_fail(
            body->scratch->fault, PHIAL_ERR_INPUT, place,
            "the jump has nowhere to go, since no block of this function has its address taken");

    struct label_use shared = {body->blocks.count, place};
    declare_label(body, shared.label);
    for (uint32_t i = 0; i < jumps->unlisted.count; i++)
        VEC_PUSH(body->scratch, body->jumps, (struct jump){jumps->unlisted.at[i], shared});
    begin_block(body, shared);
    jumps->shared = body->at.point.block;
    add_distinct_successors(body, jumps->addressed.at, jumps->addressed.count);
    ref anywhere = constant_operand(body, TYPE_L, 0);
    end_block(body, OP_IJMP, place)->args[0] = anywhere;
}
