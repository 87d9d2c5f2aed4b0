/* The builder: fills a function's arrays, one call at a time. */
#include <stdarg.h>
#include <stdio.h>

#include "base/map.h"
#include "regalloc/api.h"
#include "regalloc/draft.h"

struct phial_ra_builder {
    struct fault fault; /* its status is that of the first call that failed */
    struct arena arena;
    const phial_ra_machine *machine;
    struct func_draft draft;
    struct map clobber_sets; /* by a hash of their masks */
    index_vec labels;        /* the block that each is bound to, or NONE */
};

/* Set in a label, and in no block's index. */
#define BUILDER_LABEL 0x80000000u

/* How many more elements a call needs in each array. */
struct builder_room {
    phial_ra_builder *builder;
    uint32_t values, sizes, blocks, insts, operands, edges, params, args, clobbers;
    uint32_t anchors, def_edges, edge_clobbers, edge_frequencies, labels;
};

/* clang-format off */
#define BUILDER_ARRAYS(X)                                                                          \
    X(values) X(blocks) X(insts) X(operands) X(edges) X(params) X(args) X(clobbers)                \
    X(sizes) X(anchors) X(def_edges) X(edge_clobbers) X(edge_frequencies)
/* clang-format on */

static void builder_grow(void *argument)
{
    const struct builder_room *room = argument;
    phial_ra_builder *builder = room->builder;
#define BUILDER_RESERVE(array) VEC_RESERVE(&builder->arena, builder->draft.array, room->array);
    BUILDER_ARRAYS(BUILDER_RESERVE)
    VEC_RESERVE(&builder->arena, builder->labels, room->labels);
    if (room->clobbers)
        ph_map_reserve(&builder->arena, &builder->clobber_sets, builder->clobber_sets.count + 1);
}

/* Once this has returned true, the call that asked cannot run out of memory. */
static ALWAYS_INLINE bool builder_make_room(struct builder_room room)
{
    phial_ra_builder *builder = room.builder;
    if (builder->fault.status != PHIAL_OK)
        return false;
    bool fits = !room.clobbers || builder->clobber_sets.count < builder->clobber_sets.capacity / 2;
#define BUILDER_FITS(array)                                                                        \
    fits &= builder->draft.array.capacity - builder->draft.array.count >= room.array;
    BUILDER_ARRAYS(BUILDER_FITS)
    fits &= builder->labels.capacity - builder->labels.count >= room.labels;
    return fits || ph_attempt(&builder->fault, builder_grow, &room) == PHIAL_OK;
}

phial_ra_builder *phial_ra_builder_new(const phial_ra_machine *machine, const phial_memory *memory)
{
    phial_memory hooks = ph_memory_or_default(memory);
    phial_ra_builder *builder = hooks.allocate(hooks.user, sizeof *builder);
    if (builder) {
        *builder = (phial_ra_builder){.machine = machine};
        ph_arena_init(&builder->arena, &hooks, &builder->fault);
    }
    return builder;
}

void phial_ra_builder_free(phial_ra_builder *builder)
{
    if (!builder)
        return;
    ph_arena_free(&builder->arena);
    builder->arena.memory.release(builder->arena.memory.user, builder, sizeof *builder);
}

void phial_ra_builder_reset(phial_ra_builder *builder)
{
#define BUILDER_EMPTY(array) builder->draft.array.count = 0;
    BUILDER_ARRAYS(BUILDER_EMPTY)
    builder->draft.flags = 0;
    builder->labels.count = 0;
    builder->fault.status = PHIAL_OK;
}

const char *phial_ra_builder_error(const phial_ra_builder *builder)
{
    return builder->fault.status == PHIAL_OK ? "" : builder->fault.message;
}

/* Remembers a mistake, if it is the first. */
PRINTF_LIKE(2, 3)
static void builder_refuse(phial_ra_builder *builder, const char *format, ...)
{
    if (builder->fault.status != PHIAL_OK)
        return;
    builder->fault.status = PHIAL_ERR_INPUT;
    va_list args;
    va_start(args, format);
    vsnprintf(builder->fault.message, sizeof builder->fault.message, format, args);
    va_end(args);
}

uint32_t phial_ra_add_value(phial_ra_builder *builder, unsigned cls, unsigned flags)
{
    /* What does not fit in its field stays invalid, for phial_ra_run() to refuse. */
    phial_ra_value value = {(uint8_t)MIN(cls, UINT8_MAX), (uint8_t)MIN(flags, UINT8_MAX)};
    uint32_t index = builder->draft.values.count;
    if (builder_make_room((struct builder_room){.builder = builder, .values = 1}))
        VEC_PUSH(&builder->arena, builder->draft.values, value);
    return index;
}

static bool builder_pad_sizes(phial_ra_builder *builder)
{
    uint32_t missing = builder->draft.values.count - builder->draft.sizes.count;
    if (!builder_make_room((struct builder_room){.builder = builder, .sizes = missing}))
        return false;
    ph_draft_pad_sizes(&builder->arena, &builder->draft);
    return true;
}

void phial_ra_set_size(phial_ra_builder *builder, uint32_t value, unsigned size, unsigned align)
{
    if (value >= builder->draft.values.count)
        builder_refuse(builder, "%s(): %%%u has not been added", __func__, value);
    else if (builder_pad_sizes(builder))
        builder->draft.sizes.at[value] =
            (phial_ra_size){(uint16_t)MIN(size, UINT16_MAX), (uint16_t)MIN(align, UINT16_MAX)};
}

uint32_t phial_ra_add_block(phial_ra_builder *builder, const uint32_t *params, uint32_t num_params,
                            float frequency)
{
    struct func_draft *draft = &builder->draft;
    uint32_t index = draft->blocks.count;
    if (!builder_make_room(
            (struct builder_room){.builder = builder, .blocks = 1, .params = num_params}))
        return index;
    ph_draft_start_block(&builder->arena, draft, frequency);
    for (uint32_t i = 0; i < num_params; i++)
        draft->params.at[draft->params.count++] = params[i];
    if (frequency != 0)
        draft->flags |= PHIAL_RA_FREQUENCIES;
    return index;
}

static uint32_t builder_count_masks(const phial_ra_builder *builder, const uint64_t *clobbers)
{
    return clobbers && builder->machine ? builder->machine->num_classes : 0;
}

/* Returns an instruction's `clobbers`. The map outlives a reset, so what it holds is a guess. */
static uint32_t builder_intern_clobbers(phial_ra_builder *builder, const uint64_t *masks)
{
    struct func_draft *draft = &builder->draft;
    uint32_t width = builder->machine->num_classes, hash = 0;
    assert(width > 0);
    for (uint32_t cls = 0; cls < width; cls++)
        hash = hash_word(masks[cls] + hash_word(hash + 1u));
    uint32_t *set = map_slot(&builder->arena, &builder->clobber_sets, hash % 4096);
    if (*set >= draft->clobbers.count / width ||
        memcmp(&draft->clobbers.at[(size_t)*set * width], masks, width * sizeof *masks) != 0) {
        *set = draft->clobbers.count / width;
        for (uint32_t cls = 0; cls < width; cls++)
            draft->clobbers.at[draft->clobbers.count++] = masks[cls];
    }
    return 1 + *set;
}

uint32_t phial_ra_add_inst(phial_ra_builder *builder, const phial_ra_operand *operands,
                           uint32_t num_operands, unsigned flags, const uint64_t *clobbers)
{
    struct func_draft *draft = &builder->draft;
    uint32_t index = draft->insts.count;
    uint32_t num_masks = builder_count_masks(builder, clobbers);
    if (!builder_make_room((struct builder_room){
            .builder = builder, .insts = 1, .operands = num_operands, .clobbers = num_masks}))
        return index;
    draft->insts.at[draft->insts.count++] =
        (phial_ra_inst){.first_operand = draft->operands.count,
                        .num_operands = (uint16_t)MIN(num_operands, UINT16_MAX),
                        .flags = (uint16_t)MIN(flags, UINT16_MAX),
                        .clobbers = num_masks ? builder_intern_clobbers(builder, clobbers) : 0};
    for (uint32_t i = 0; i < num_operands; i++)
        draft->operands.at[draft->operands.count++] = operands[i];
    return index;
}

uint32_t phial_ra_add_edge(phial_ra_builder *builder, uint32_t target, const uint32_t *args,
                           uint32_t num_args)
{
    struct func_draft *draft = &builder->draft;
    uint32_t index = draft->edges.count;
    if (!builder_make_room((struct builder_room){.builder = builder, .edges = 1, .args = num_args}))
        return index;
    draft->edges.at[draft->edges.count++] = (phial_ra_edge){target, draft->args.count};
    for (uint32_t i = 0; i < num_args; i++)
        draft->args.at[draft->args.count++] = args[i];
    return index;
}

static bool builder_make_frequency_room(phial_ra_builder *builder)
{
    uint32_t missing = builder->draft.edges.count - builder->draft.edge_frequencies.count;
    return builder_make_room(
        (struct builder_room){.builder = builder, .edge_frequencies = missing});
}

void phial_ra_set_edge_frequency(phial_ra_builder *builder, float frequency)
{
    if (!builder->draft.edges.count)
        builder_refuse(builder, "%s(): phial_ra_add_edge() must come first", __func__);
    else if (builder_make_frequency_room(builder))
        ph_draft_set_edge_frequency(&builder->arena, &builder->draft, frequency);
}

uint32_t phial_ra_add_label(phial_ra_builder *builder)
{
    uint32_t label = BUILDER_LABEL | builder->labels.count;
    if (builder_make_room((struct builder_room){.builder = builder, .labels = 1}))
        VEC_PUSH(&builder->arena, builder->labels, NONE);
    return label;
}

void phial_ra_bind_label(phial_ra_builder *builder, uint32_t label)
{
    uint32_t index = label ^ BUILDER_LABEL, num_blocks = builder->draft.blocks.count;
    if (index >= builder->labels.count)
        builder_refuse(builder, "%s(): the label is not from phial_ra_add_label()", __func__);
    else if (!num_blocks)
        builder_refuse(builder, "%s(): phial_ra_add_block() must come first", __func__);
    else if (builder->labels.at[index] != NONE)
        builder_refuse(builder, "%s() in block @%u: the label is bound to block @%u already",
                       __func__, num_blocks - 1, builder->labels.at[index]);
    else
        builder->labels.at[index] = num_blocks - 1;
}

static void builder_resolve_labels(phial_ra_builder *builder)
{
    for (edge_id e = 0; builder->labels.count && e < builder->draft.edges.count; e++) {
        uint32_t *target = &builder->draft.edges.at[e].target, index = *target ^ BUILDER_LABEL;
        if (index >= builder->labels.count)
            continue;
        if (builder->labels.at[index] == NONE)
            builder_refuse(builder, "edge %u goes to a label that has not been bound", e);
        else
            *target = builder->labels.at[index];
    }
}

static uint32_t builder_missing(const index_vec *array, const index_vec *wanted, uint32_t whole)
{
    return array->count || array == wanted ? whole - array->count : 0;
}

/* Makes room for those of the optional arrays that are in use, or are `wanted`, to be whole. */
static bool builder_make_optional_room(phial_ra_builder *builder, const index_vec *wanted)
{
    const struct func_draft *draft = &builder->draft;
    return builder_make_room((struct builder_room){
        .builder = builder,
        .anchors = builder_missing(&draft->anchors, wanted, draft->values.count),
        .def_edges = builder_missing(&draft->def_edges, wanted, draft->operands.count),
        .edge_clobbers = builder_missing(&draft->edge_clobbers, wanted, draft->edges.count)});
}

static void builder_set(phial_ra_builder *builder, index_vec *array, uint32_t index,
                        uint32_t element)
{
    if (builder_make_optional_room(builder, array))
        ph_draft_set(&builder->arena, array, index, element);
}

void phial_ra_set_anchor(phial_ra_builder *builder, uint32_t value, uint32_t anchor)
{
    if (value >= builder->draft.values.count)
        builder_refuse(builder, "%s(): %%%u has not been added", __func__, value);
    else
        builder_set(builder, &builder->draft.anchors, value, anchor);
}

void phial_ra_set_edge_def(phial_ra_builder *builder, uint32_t operand)
{
    struct func_draft *draft = &builder->draft;
    uint32_t num_edges =
        draft->blocks.count ? draft->edges.count - VEC_LAST(draft->blocks).first_edge : 0;
    if (!num_edges || !draft->insts.count)
        builder_refuse(builder, "%s(): the block's terminator and the edge must come first",
                       __func__);
    else if (operand >= VEC_LAST(draft->insts).num_operands)
        builder_refuse(builder, "%s(): instruction %u has no operand %u", __func__,
                       draft->insts.count - 1, operand);
    else
        builder_set(builder, &draft->def_edges, VEC_LAST(draft->insts).first_operand + operand,
                    num_edges);
}

void phial_ra_set_edge_clobbers(phial_ra_builder *builder, const uint64_t *clobbers)
{
    struct func_draft *draft = &builder->draft;
    uint32_t num_masks = builder_count_masks(builder, clobbers);
    if (!draft->edges.count)
        builder_refuse(builder, "%s(): phial_ra_add_edge() must come first", __func__);
    else if (!num_masks)
        builder_refuse(builder, "%s(): there are no clobbers, or no register class", __func__);
    else if (builder_make_room((struct builder_room){.builder = builder, .clobbers = num_masks}))
        builder_set(builder, &draft->edge_clobbers, draft->edges.count - 1,
                    builder_intern_clobbers(builder, clobbers));
}

phial_status phial_ra_build_v(unsigned version, phial_ra_builder *builder, phial_ra_func *func)
{
    const struct api_layout *layout = ph_api_layout(version);
    if (!layout) {
        builder_refuse(builder, UNKNOWN_API_VERSION, version);
        return PHIAL_ERR_INPUT;
    }
    phial_ra_func whole = {0};
    if (builder->draft.sizes.count)
        builder_pad_sizes(builder);
    if (builder->draft.edge_frequencies.count)
        builder_make_frequency_room(builder);
    builder_resolve_labels(builder);
    if (builder_make_optional_room(builder, NULL)) {
        ph_draft_complete(&builder->arena, &builder->draft);
        whole = ph_draft_finish(&builder->draft, builder->machine);
        whole.flags |= ph_ra_is_extended(&whole) ? PHIAL_RA_EXTENDED : 0;
    }
    memcpy(func, &whole, layout->func);
    return builder->fault.status;
}
