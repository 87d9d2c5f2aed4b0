/* Safepoints and guards, from selection to stack maps. ir/collector/relocate.c says what the IR
 * has.
 *
 *   select.c    gives the allocator handles as references, and a guard's values as operands to find
 *   clobbers.c  has the references that outlive a usual safepoint stored only once
 *   merge.c     lets a reference be its own handle wherever nothing can tell
 *   write.c     encodes what the allocator found, in the format of <phial/maps.h>
 *
 * A function with a safepoint keeps a frame record, from which its maps count. Every root is in the
 * frame, so a collector needs no register but the one that chains the records. */
#ifndef PHIAL_MACH_MAPS_MAPS_H
#define PHIAL_MACH_MAPS_MAPS_H

#include "mach/select/selector.h"

/* A value that a guard reports. */
struct reported {
    uint8_t type;     /* a phial_guard_type */
    bool is_constant; /* or else it is the call's next operand that is PHIAL_RA_ANYWHERE */
    int64_t bits;
};

struct reported_list {
    const struct reported *at;
    uint32_t count;
};

struct mapping {
    struct map guards; /* from an IR call to its list */
    VEC(struct reported_list) lists;
    uint32_t clobber_set;   /* which claims more than a call does */
    uint32_t register_slot; /* in which an exit leaves the registers that hold its values */
    VEC(struct stack_map) maps;
};

/* Selects a call that is a safepoint, an OP_ROOT or an OP_RELOCATED. */
void ph_select_safepoint(struct selector *s, ref call);
void ph_select_relocation(struct selector *s, const struct inst *inst);

/* Once all is selected, in a function that has `mapping`. */
void ph_mark_handles(struct selector *s);
void ph_clobber_at_safepoints(struct mach *m);
void ph_merge_handles(struct mach *m);

/* Between allocation and the frame's arrangement. */
void ph_reserve_register_slot(struct mach *m);
/* The integer registers that the code may really change. */
uint64_t ph_written_registers(const struct mach *m);

/* Just before and just after the code of a safepoint. */
void ph_save_reported_registers(struct mach *m, uint32_t inst);
void ph_write_stack_map(struct mach *m, uint32_t inst);

#endif
