/* A function's stack frame. */
#ifndef PHIAL_MACH_FRAME_FRAME_H
#define PHIAL_MACH_FRAME_FRAME_H

#include "mach/insn.h"

struct mach;

enum { MAX_STACK_BYTES = 1 << 30, MAX_SAVES = 32 };

struct slot {
    uint32_t size, align;
    uint32_t offset; /* among the locals, once the frame is arranged */
};

/* A register that the prologue saves. */
struct save {
    uint8_t cls, reg, size;
    int32_t offset; /* from the frame address, which is the stack pointer before the call */
};

/* A frame record that is made on entry and taken down just before the return, whatever the prologue
 * and the epilogue do in between. Unwinders then count the frame address from the frame register.
 */
struct early_record {
    struct save saves[2];
    uint32_t num_saves; /* 0 if there is no record, or the prologue makes it */
    int32_t depth;      /* from the frame address to where the frame register would point */
    uint32_t length;    /* of pop_record(), in instructions */
};

/* From low addresses to high: the outgoing arguments, what alloc has taken, the locals (spills,
 * then slots), the saved registers, and the incoming arguments. */
struct frame {
    /* What arrange() is given. */
    bool has_calls;      /* besides tail calls */
    bool has_pointer;    /* the stack pointer moves, or needs more than the usual alignment */
    bool has_record;     /* it joins the chain of frame records, as it must with `has_pointer` */
    bool is_wrapped;     /* the prologue is not at the entry, so any record must be an early one */
    bool has_safepoints; /* whose maps count from its record */
    bool is_variadic;
    uint32_t outgoing_size, outgoing_align; /* the size is a multiple of the alignment */
    uint32_t locals_size, locals_align;
    uint32_t variadics_size; /* the ABI's room, in a variadic function */
    uint32_t red_zone;       /* the ABI's, if it may be used */
    uint32_t stack_align;    /* the ABI's */

    /* It also gets the callee-saved registers that were used, by class and then by number. It gives
     * them their offsets, and may add others. */
    struct save saves[MAX_SAVES];
    uint32_t num_saves, saves_size;

    /* What it decides. */
    struct early_record record;
    uint8_t base_reg;
    int32_t locals, incoming; /* where they start, from base_reg */
    uint32_t size;            /* from the frame address to the stack pointer */
    uint32_t epilogue_length; /* in instructions; 0 if there is neither prologue nor epilogue */
    uint32_t probe_step;      /* how far the stack pointer moves before each probe */
    bool at_entry;            /* the prologue can stand nowhere else */
};

/* How the frames of an ABI are shaped, made and taken down. */
struct framing {
    void (*arrange)(struct frame *frame, const struct mach *m);
    /* These append code, and state its unwind events. None includes the return. The first two are
     * for a frame with an early record. */
    void (*push_record)(struct mach *m);
    void (*pop_record)(struct mach *m);
    void (*prologue)(struct mach *m);
    void (*epilogue)(struct mach *m);
    /* The saved copies stay readable, so none of those states UNWIND_RESTORED. */
    bool saves_outlive_epilogue;
    /* In a backtrace, even a leaf has a frame record. */
    bool traces_leaves;
    /* A row that follows each call with a landing block, lest the unwinder take the return address
     * for part of an epilogue; or M_NOTHING. */
    row_id after_landing_call;
    /* The row for a tail call through a register, if the unwinder must be able to tell that from a
     * jump within the function; or M_NOTHING. */
    row_id leaving_jump;
};

static inline bool has_early_record(const struct frame *frame)
{
    return frame->record.num_saves != 0;
}

static inline struct save pointer_save(unsigned reg, int32_t offset)
{
    return (struct save){CLASS_INT, (uint8_t)reg, POINTER_SIZE, offset};
}

/* Adds an integer register before those that the prologue saves. */
static inline void save_first(struct frame *frame, unsigned reg)
{
    memmove(frame->saves + 1, frame->saves, frame->num_saves++ * sizeof *frame->saves);
    frame->saves[0] = pointer_save(reg, 0);
    frame->saves_size += POINTER_SIZE;
}

/* Puts the saves each below the one before, starting `depth` below the frame address. */
static inline void stack_saves_downward(struct frame *frame, uint32_t depth)
{
    for (uint32_t i = 0; i < frame->num_saves; i++) {
        depth += frame->saves[i].size;
        frame->saves[i].offset = -(int32_t)depth;
    }
}

/* Places the spills and slots, and has the ABI arrange the rest of the frame. */
void ph_arrange_frame(struct mach *m);

/* Arranges it anew for a prologue that is not at the entry. */
void ph_wrap_frame(struct mach *m);

#endif
