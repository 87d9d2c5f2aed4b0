/* An UNWIND_INFO is four bytes, and then the steps of the prologue, last first, in 16-bit slots:
 *
 *     version and flags | the prologue's size | the number of slots | frame register and offset
 *     where the step ends | operation and operand    (some take one or two more for a number) */
#include "obj/coff/unwind.h"

#include "obj/exceptions.h"

enum { VERSION = 1, UNW_FLAG_EHANDLER = 1 << 3, UNW_FLAG_UHANDLER = 2 << 3 };
enum { HEADER_SIZE = 4, SLOT_SIZE = 2, MAX_SMALL_ALLOC = 128 };

enum {
    UWOP_PUSH_NONVOL = 0,
    UWOP_ALLOC_LARGE = 1,
    UWOP_ALLOC_SMALL = 2,
    UWOP_SET_FPREG = 3,
    UWOP_SAVE_XMM128 = 8,
    UWOP_SAVE_XMM128_FAR = 9
};

static void put_slot(struct buffer *out, const struct unwind_record *step, unsigned operation,
                     unsigned operand)
{
    put_le(out, step->code_offset | (operation | operand << 4) << 8, SLOT_SIZE);
}

/* A number that follows a slot is scaled if it then fits in one more, and else takes two. */
static bool is_far(uint32_t number, unsigned scale)
{
    return number / scale > UINT16_MAX;
}

static void put_number(struct buffer *out, uint32_t number, unsigned scale)
{
    if (is_far(number, scale))
        put_le(out, number, 2 * SLOT_SIZE);
    else
        put_le(out, number / scale, SLOT_SIZE);
}

static void put_step(struct buffer *out, uint8_t *header, const struct unwind_record *step)
{
    uint32_t offset = (uint32_t)step->offset;
    switch (step->event) {
    case UNWIND_PUSHED:
        put_slot(out, step, UWOP_PUSH_NONVOL, step->reg);
        break;
    case UNWIND_LOWERED:
        if (offset <= MAX_SMALL_ALLOC) {
            put_slot(out, step, UWOP_ALLOC_SMALL, offset / 8 - 1);
        } else {
            put_slot(out, step, UWOP_ALLOC_LARGE, is_far(offset, 8));
            put_number(out, offset, 8);
        }
        break;
    case UNWIND_POINTER_SET:
        put_slot(out, step, UWOP_SET_FPREG, 0);
        header[3] = (uint8_t)(step->reg | offset / 16 << 4);
        break;
    case UNWIND_VECTOR_SAVED:
        put_slot(out, step, is_far(offset, 16) ? UWOP_SAVE_XMM128_FAR : UWOP_SAVE_XMM128,
                 step->reg);
        put_number(out, offset, 16);
        break;
    case UNWIND_PROLOGUE_ENDED:
        assert(step->code_offset <= UINT8_MAX);
        header[1] = (uint8_t)step->code_offset;
        break;
    default:
        break;
    }
}

void ph_put_unwind_data(struct buffer *out, const struct piece *piece)
{
    uint8_t header[HEADER_SIZE] = {VERSION};
    size_t start = buffer_size(out);
    put_le(out, 0, HEADER_SIZE);
    for (uint32_t i = piece->unwind.count; i-- > 0;)
        put_step(out, header, &piece->unwind.at[i]);
    size_t num_slots = (buffer_size(out) - start - HEADER_SIZE) / SLOT_SIZE;
    header[2] = (uint8_t)num_slots;
    put_le(out, 0, num_slots % 2 * SLOT_SIZE);
    if (piece->exceptions) {
        header[0] |= UNW_FLAG_EHANDLER | UNW_FLAG_UHANDLER;
        put_le(out, 0, HANDLER_SIZE);
    }
    memcpy(out->start + start, header, sizeof header);
}

struct extent *ph_move_to_table(struct draft *bytes, section_index section)
{
    ph_place_draft(bytes, section, UNWIND_ALIGN);
    bytes->bytes.next = bytes->bytes.start;
    return section_at(bytes->object, section)->last;
}

void ph_refer_in_image(struct object *object, section_index index, uint64_t at, struct fixup to)
{
    struct section *section = section_at(object, index);
    to.offset = section->last->offset + at;
    to.field = section->last->bytes + at;
    to.kind = RELOC_IN_IMAGE;
    VEC_PUSH(object->arena, section->fixups, to);
}

uint64_t ph_place_unwind_data(struct draft *scratch, section_index section,
                              const struct piece *piece)
{
    ph_put_unwind_data(&scratch->bytes, piece);
    const struct extent *data = ph_move_to_table(scratch, section);
    if (UNLIKELY(piece->exceptions)) {
        ph_refer_in_image(scratch->object, section, data->size - HANDLER_SIZE,
                          (struct fixup){.index = piece->exceptions->personality});
        ph_place_draft(piece->exceptions->unfiled, section, UNWIND_ALIGN);
    }
    return data->offset;
}
