/* Switches, indirect jumps and lists of results. The address of a block is just a symbol, which is
 * named as its function and its label together. */
#include <string.h>

#include "machine.h"

size_t switch_target(Machine *m, const Instruction *jump, Value subject)
{
    char type = jump->what.operand_type;
    subject = narrowed(subject, type);
    if (!is_number(subject, type))
        refuse(m, "a switch on an undefined value");
    const Argument *entries = m->arguments + jump->first_argument;
    for (size_t i = 1; i < jump->argument_count; i++)
        if (narrowed(number(entries[i].operand.bits, 'l'), type).bits == subject.bits)
            return entries[i].block;
    return entries[0].block;
}

static bool names_block(const Name *name, const Name *function, const Name *label)
{
    return name->length == function->length + label->length &&
           memcmp(name->text, function->text, function->length) == 0 &&
           memcmp(name->text + function->length, label->text, label->length) == 0;
}

size_t indirect_target(Machine *m, const Function *function, const Instruction *jump, Value address)
{
    bool is_symbol = address.tag == ADDRESS && object_of(address) < m->named_count &&
                     address.bits == address_of(object_of(address)).bits;
    size_t count = jump->argument_count ? jump->argument_count : function->block_count;
    for (size_t i = 0; is_symbol && i < count; i++) {
        size_t block = jump->argument_count ? m->arguments[jump->first_argument + i].block : i;
        if (names_block(m->object_names[object_of(address)], function->name,
                        function->labels[block]))
            return block;
    }
    refuse(m, "a jump to something other than one of its targets");
}

void check_result_list(Machine *m, const Instruction *call, const Function *function)
{
    bool matches = call->result_count == (function ? function->result_count : 0);
    for (size_t i = 0; matches && function && i < call->result_count; i++)
        matches = m->arguments[call->first_result + i].passing.type ==
                  m->arguments[function->first_result + i].passing.type;
    if (!matches)
        refuse(m, "the call and the function differ in their results");
}
