/* Reads a machine: a ready one by its name, or one that the text describes. */
#include <phial/machines.h>

#include "base/bits.h"
#include "regalloc/text/reader.h"

enum { TEXT_DEFAULT_SPILL_SIZE = 8 };

static const char *text_read_lasting_name(phial_ra_reader *reader)
{
    if (reader->token.kind != TEXT_WORD)
        return NULL;
    return ph_text_copy(&reader->lasting, ph_text_advance(reader).text);
}

/* Either how many registers there are, or their names. */
static void text_read_register_names(phial_ra_reader *reader, phial_ra_class *class)
{
    if (!text_accept_word(reader, "registers"))
        ph_text_expected(reader, "'registers' as the first line of a class");
    if (text_number(text_bare_word(reader)) != NONE) {
        class->num_regs = ph_text_read_number(reader, PHIAL_RA_MAX_REGS);
        return;
    }
    const char *names[PHIAL_RA_MAX_REGS];
    do {
        if (reader->token.kind != TEXT_WORD)
            ph_text_expected(reader, "the registers' names, or how many there are");
        if (class->num_regs == PHIAL_RA_MAX_REGS)
            TEXT_FAIL(reader, reader->token.place, "a class has at most %d registers",
                      PHIAL_RA_MAX_REGS);
        names[class->num_regs++] = text_read_lasting_name(reader);
        text_accept(reader, ',');
    } while (reader->token.kind == TEXT_WORD);
    class->reg_names = NEW_COPY(&reader->lasting, const char *, names, class->num_regs);
}

/* A register by its name or number. It must be of class `cls`, unless that is NONE. */
static unsigned text_read_member(phial_ra_reader *reader, uint32_t cls)
{
    uint32_t place = reader->token.place;
    struct text_register reg = {.cls = cls};
    if (text_number(text_bare_word(reader)) != NONE)
        reg.number = ph_text_read_number(reader, PHIAL_RA_MAX_REGS - 1);
    else
        reg = ph_text_read_register(reader, PHIAL_RA_MAX_REGS - 1);
    if (cls != NONE && reg.cls != cls)
        TEXT_FAIL(reader, place, "this register is in another class");
    text_accept(reader, ',');
    return reg.number;
}

static uint64_t text_read_members(phial_ra_reader *reader, uint32_t cls)
{
    uint64_t mask = 0;
    while (reader->token.kind == TEXT_WORD)
        mask |= bit(text_read_member(reader, cls));
    return mask;
}

static uint32_t text_read_order(phial_ra_reader *reader, uint32_t cls, uint8_t *order)
{
    uint32_t count = 0;
    for (uint64_t seen = 0; reader->token.kind == TEXT_WORD;) {
        uint32_t place = reader->token.place, reg = text_read_member(reader, cls);
        if (seen & bit(reg))
            TEXT_FAIL(reader, place, "this register is in the order twice");
        seen |= bit(reg);
        order[count++] = (uint8_t)reg;
    }
    return count;
}

/* A file's number, and then for each register its units in parentheses. */
static phial_ra_overlap text_read_units(phial_ra_reader *reader, uint32_t num_regs)
{
    uint32_t file = ph_text_read_number(reader, PHIAL_RA_MAX_CLASSES - 1);
    uint64_t *units = NEW_ZEROED(&reader->lasting, uint64_t, num_regs);
    for (uint32_t reg = 0; reg < num_regs; reg++) {
        ph_text_expect(reader, '(', "the units of each register, such as (0 1)");
        do
            units[reg] |= bit(ph_text_read_number(reader, 63));
        while (!text_accept(reader, ')'));
    }
    return (phial_ra_overlap){units, file};
}

/* Reads the machine's last class. */
static void text_read_class(phial_ra_reader *reader, const phial_ra_machine *machine,
                            phial_ra_class *class, phial_ra_overlap *overlap)
{
    uint32_t cls = machine->num_classes - 1;
    *class = (phial_ra_class){.spill_size = TEXT_DEFAULT_SPILL_SIZE};
    class->name = text_read_lasting_name(reader);
    ph_text_end_line(reader);
    text_read_register_names(reader, class);
    ph_text_add_registers(&reader->lookups, &reader->registers, machine, cls);

    uint8_t order[PHIAL_RA_MAX_REGS];
    for (; class->num_order < class->num_regs; class->num_order++)
        order[class->num_order] = (uint8_t) class->num_order;
    for (;;) {
        ph_text_end_line(reader);
        if (text_accept_word(reader, "order"))
            class->num_order = text_read_order(reader, cls, order);
        else if (text_accept_word(reader, "callee_saved"))
            class->callee_saved |= text_read_members(reader, cls);
        else if (text_accept_word(reader, "save_cost"))
            class->save_cost = ph_text_read_number(reader, NONE);
        else if (text_accept_word(reader, "spill_size"))
            class->spill_size = ph_text_read_number(reader, PHIAL_RA_MAX_SPILL_SIZE);
        else if (text_accept_word(reader, "spill_align"))
            class->spill_align = ph_text_read_number(reader, PHIAL_RA_MAX_SPILL_SIZE);
        else if (text_accept_word(reader, "cells"))
            class->num_cells = ph_text_read_number(reader, PHIAL_RA_MAX_REGS);
        else if (text_accept_word(reader, "file"))
            *overlap = text_read_units(reader, class->num_regs);
        else
            break;
    }
    class->order = NEW_COPY(&reader->lasting, uint8_t, order, class->num_order);
}

static const phial_ra_machine *text_read_description(phial_ra_reader *reader, const char *name)
{
    phial_ra_class classes[PHIAL_RA_MAX_CLASSES];
    phial_ra_machine machine = {.name = name, .classes = classes};
    phial_ra_overlap overlaps[PHIAL_RA_MAX_CLASSES] = {0};
    bool has_overlaps = false;
    VEC(uint64_t) subsets = {0};
    while (!text_at_section(reader)) {
        uint32_t place = reader->token.place;
        if (text_accept_word(reader, "subset")) {
            uint64_t mask = text_read_members(reader, NONE);
            VEC_PUSH(&reader->lasting, subsets, mask);
            ph_text_end_line(reader);
        } else if (text_accept_word(reader, "class")) {
            if (machine.num_classes == PHIAL_RA_MAX_CLASSES)
                TEXT_FAIL(reader, place, "a machine has at most %d classes", PHIAL_RA_MAX_CLASSES);
            uint32_t cls = machine.num_classes++;
            text_read_class(reader, &machine, &classes[cls], &overlaps[cls]);
            has_overlaps |= overlaps[cls].units != NULL;
        } else {
            ph_text_expected(reader, "a class's setting, 'class', 'subset' or 'function'");
        }
    }
    machine.classes = NEW_COPY(&reader->lasting, phial_ra_class, classes, machine.num_classes);
    if (has_overlaps)
        machine.overlaps =
            NEW_COPY(&reader->lasting, phial_ra_overlap, overlaps, machine.num_classes);
    machine.subsets = subsets.at;
    machine.num_subsets = subsets.count;
    return NEW_COPY(&reader->lasting, phial_ra_machine, &machine, 1);
}

static _Noreturn void text_refuse_machine(phial_ra_reader *reader, uint32_t place)
{
    struct buffer list = {.arena = &reader->messages};
    for (unsigned n = 0; phial_ra_nth_machine(n); n++)
        ph_put_format(&list, "%s%s", n ? ", " : "", phial_ra_nth_machine(n)->machine.name);
    TEXT_FAIL(reader, place, "this machine has no 'class' line, and is not a ready one (%s)",
              list.start);
}

void ph_text_read_machine(phial_ra_reader *reader)
{
    ph_arena_reset(&reader->lookups);
    reader->registers = (struct text_registers){0};
    reader->call_clobbers = NULL;
    uint32_t place = reader->token.place;
    const char *name = text_read_lasting_name(reader);
    ph_text_end_line(reader);
    if (text_at_word(reader, "class")) {
        reader->machine = text_read_description(reader, name);
        return;
    }

    const phial_ra_ready *ready = phial_ra_find_machine(name);
    if (!ready)
        text_refuse_machine(reader, place);
    reader->machine = &ready->machine;
    reader->call_clobbers = ready->call_clobbers;
    for (unsigned cls = 0; cls < ready->machine.num_classes; cls++)
        ph_text_add_registers(&reader->lookups, &reader->registers, &ready->machine, cls);
}
