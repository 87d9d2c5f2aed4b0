/* Memory, the frame, and variables. A variable is a slot whose address the client never sees, so
 * promotion builds its SSA form. */
#include "build/builder.h"
#include "ir/front/references.h"

/* The least that the IL can ask for. */
enum { MIN_SLOT_ALIGN = 4 };

struct location {
    ref base;
    int32_t offset;
};

/* The access holds the offset where folding would give it to it, which saves making the sum. */
static inline struct location use_location(phial_builder *b, phial_value address, int64_t offset)
{
    ref base = use_as(b, address, TYPE_L, "the address");
    if (is_access_offset((uint64_t)offset) && !op_is(inst_at(&b->func, base)->op, FLOATING))
        return (struct location){base, (int32_t)offset};
    return (struct location){ph_use_address(b, address, offset), 0};
}

static inline phial_value load(phial_builder *b, const struct scalar_type *scalar,
                               struct location from)
{
    struct inst *inst = add_inst(b, OP_LOAD, scalar->type, from.base, 0);
    if (UNLIKELY(is_vector(scalar->type)))
        b->func.has_vectors = true;
    inst->sub = load_access(scalar);
    inst->args[2] = (uint32_t)from.offset;
    return value_handle(b, last_added(b));
}

static inline void store(phial_builder *b, const struct scalar_type *scalar, struct location to,
                         ref value)
{
    struct inst *inst = add_inst(b, OP_STORE, TYPE_VOID, to.base, value);
    inst->sub = as_unsigned(scalar->access);
    inst->args[2] = (uint32_t)to.offset;
}

phial_value phial_load_at(phial_builder *b, phial_type type, phial_value address, int64_t offset)
{
    ENTER_FOR(b, phial_value);
    const struct scalar_type *scalar = ph_stored_type(b, plain_type(type));
    return typed_value(b, type, load(b, scalar, use_location(b, address, offset)));
}

void phial_store_at(phial_builder *b, phial_type type, phial_value address, int64_t offset,
                    phial_value value)
{
    ENTER(b);
    const struct scalar_type *scalar = ph_stored_type(b, plain_type(type));
    ref stored = ph_use_low(b, value, scalar->type, "the value");
    store(b, scalar, use_location(b, address, offset), stored);
}

void phial_blit(phial_builder *b, phial_value to, phial_value from, uint32_t size)
{
    ENTER(b);
    ref target = use_as(b, to, TYPE_L, "the destination");
    ref source = use_as(b, from, TYPE_L, "the source");
    if (size > INT32_MAX)
        MISUSE(b, "the size is above the limit of %d", INT32_MAX);
    add_inst(b, OP_BLIT, TYPE_VOID, target, source)->args[2] = size;
}

/* ---- The frame ------------------------------------------------------------------------------ */

static ref add_slot(phial_builder *b, uint32_t size, uint32_t align)
{
    grow_frame(&b->body, size, b->place);
    ref r = b->open.last_fixed = ph_add_after(b, 0, b->open.last_fixed, OP_SLOT, TYPE_L);
    struct inst *slot = inst_at(&b->func, r);
    slot->sub = (uint8_t)lowest_bit(MAX(align, (uint32_t)MIN_SLOT_ALIGN));
    slot->args[0] = size;
    return r;
}

phial_value phial_slot(phial_builder *b, uint32_t size, uint32_t align)
{
    ENTER_FOR(b, phial_value);
    require_function(b);
    ph_check_alignment(b, align, MAX_SLOT_ALIGN);
    return value_handle(b, add_slot(b, size, align ? align : MAX_SLOT_ALIGN));
}

phial_value phial_alloca(phial_builder *b, phial_value size)
{
    ENTER_FOR(b, phial_value);
    ref bytes = use_as(b, size, TYPE_L, "the size");
    const struct inst *known = inst_at(&b->func, bytes);
    if (known->op == OP_CONST && (int64_t)known->bits < 0)
        MISUSE(b, "the size cannot be negative");
    if (known->op != OP_CONST)
        return add_value(b, OP_ALLOC, TYPE_L, bytes, 0);
    variable_index room = new_temporary(b);
    assign_room(&b->body, room, known->bits, lowest_bit(MAX_SLOT_ALIGN), b->place, b->place);
    return temporary_value(b, room);
}

/* ---- Variables ------------------------------------------------------------------------------ */

phial_variable phial_new_variable(phial_builder *b, phial_type type, const char *name)
{
    ENTER_FOR(b, phial_variable);
    require_function(b);
    const struct scalar_type *scalar = ph_stored_type(b, plain_type(type));
    unsigned size = access_size(scalar->access);
    ref slot = add_slot(b, size, MIN(size, MAX_SLOT_ALIGN));
    bool is_reference = is_same_type(type, PHIAL_REF);
    if (is_reference)
        make_reference_slot(&b->func, slot);
    if (name) {
        struct origin origin = b->origins.at[b->place];
        origin.variable = ph_keep_text(b, name, "the name").at;
        source_place place = ph_add_origin(b, origin);
        inst_at(&b->func, slot)->place = place;
    }
    VEC_PUSH(&b->work, b->open.variables, (struct variable_record){slot, scalar, is_reference});
    return (phial_variable){make_id(b->open.stamp, b->open.variables.count - 1)};
}

const struct variable_record *ph_variable_of(phial_builder *b, phial_variable variable)
{
    require_function(b);
    if (UNLIKELY(!id_is_among(variable.id, b->open.stamp, 0, b->open.variables.count)))
        ph_refuse_handle(b, variable.id, "variable", true);
    return &b->open.variables.at[(uint32_t)variable.id];
}

phial_value phial_get(phial_builder *b, phial_variable variable)
{
    ENTER_FOR(b, phial_value);
    require_block(b);
    const struct variable_record *record = ph_variable_of(b, variable);
    phial_value value = load(b, record->type, (struct location){record->slot, 0});
    return record->is_reference ? ph_as_reference(b, (ref)value.id) : value;
}

void phial_set(phial_builder *b, phial_variable variable, phial_value value)
{
    ENTER(b);
    const struct variable_record *record = ph_variable_of(b, variable);
    store(b, record->type, (struct location){record->slot, 0},
          use_as(b, value, record->type->type, "the value"));
}
