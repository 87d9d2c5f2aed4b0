/* Adding RISC-V instructions, whose operands are all in registers. */
#include "target/rv64/select.h"

struct insn *ph_rv64_put(struct selector *s, enum row_name op, value_id rd, value_id rs1,
                         value_id rs2)
{
    assert(ph_rv64_rows[op].form == EXPANDS || writes_rd(ph_rv64_rows[op].form) == (rd != 0));
    const value_id values[NUM_FIELDS] = {[RD] = rd, [RS1] = rs1, [RS2] = rs2};
    return add_on_regs(s, make_insn(op, 8), ZERO, true, values);
}
