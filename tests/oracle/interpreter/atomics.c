#include "atomics.h"

bool take_access_modifier(Instruction *instruction, const Name *word)
{
    static const char *const orders[] = {"relaxed", "acquire", "release", "acqrel", "seqcst"};
    for (size_t i = 0; i < LENGTH(orders); i++)
        if (is_spelled(word, orders[i]))
            return instruction->is_atomic = true;
    return is_spelled(word, "volatile") || is_spelled(word, "plain") ||
           is_spelled(word, "inbounds");
}

void check_alignment(Machine *m, const Instruction *instruction, Value address, char type)
{
    if (!instruction->is_atomic && instruction->what.opcode != UPDATE)
        return;
    if (address.tag != ADDRESS || object_of(address) >= m->object_count ||
        (m->objects[object_of(address)].align | address.bits) % size_of(type))
        refuse(m, "an atomic access is not aligned");
}

Value execute_update(Machine *m, const Instruction *instruction, const Value operands[3])
{
    unsigned which = instruction->what.detail;
    char stored = instruction->what.operand_type, type = instruction->result.type;
    Value address = operands[which == SWAP_IF_EQUAL ? 2 : 1], updated = operands[0];
    check_alignment(m, instruction, address, stored);
    record_access(m, READ, address, stored, true);
    record_access(m, WRITE, address, stored, false);
    Value old = extended(load(m, address, stored), stored, false, type);
    if (which == SWAP_IF_EQUAL) {
        Value expected = extended(operands[0], stored, false, type);
        if (!is_number(old, type) || !is_number(expected, type))
            refuse(m, "a swap compares an undefined value");
        updated = old.bits == expected.bits ? operands[1] : old;
    } else if (which != EXCHANGE) {
        Instruction operation = {.what.opcode = (Opcode)which, .result = instruction->result};
        updated = evaluate(m, &operation, old, operands[0]);
    }
    store(m, address, updated, stored);
    return old;
}
