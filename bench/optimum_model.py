"""The cheapest allocation of one class of a function's values, as a problem for CP-SAT.

A state has a Boolean for each live value and each place: every register, and the value's slot. A
value may be in any number of them. There is a state before and after each instruction, and edits
lead from one to the next (Goodwin and Wilken, 1996):

    to be in a register where it was not        1: a move or a recomputation
    ... if it was in none, and is no constant   1 more, which makes a reload
    to be in its slot where it was not          2: a store, and before that 1 or 2 as above
    an operand in the slot                      2
    a callee-saved register that is ever used   4

An edge is such a step too, in which each parameter takes over its argument's places. Left out are
the temporaries that edits need among themselves, to break a cycle or to go from slot to slot, and
copies between slots where phis cannot share one. So the optimum may be a little too low.
"""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ortools.sat.python import cp_model

from allocator_text import (
    MEMORY_COST,
    SAVE_COST,
    Block,
    Edge,
    Function,
    Instruction,
    Operand,
    RegisterClass,
)

SLOT = "slot"

Boolean = Any  # a variable of the solver's
Places = dict[str, Boolean]  # a place that is missing does not hold the value
State = dict[str, Places]  # by value


@dataclass
class Solution:
    bound: int  # no allocation costs less
    cost: int | None  # of the best that was found
    edits: list[tuple[str, int, str]]  # that one's: kind, cost, and what it does where


class Model:
    def __init__(self, function: Function, cls: RegisterClass) -> None:
        self.function, self.cls = function, cls
        self.solver_model = cp_model.CpModel()
        self.costs: list[tuple[Boolean, str, int, str]] = []
        groups = self.alike_registers()
        self.regs = [reg for group in groups for reg in group]
        self.saved = {
            reg: self.priced("save", SAVE_COST, reg) for reg in self.regs if reg in cls.callee_saved
        }
        for group in (group for group in groups if group[0] in self.saved):
            for first, second in itertools.pairwise(group):  # only to spare the search
                self.implies(self.saved[second], self.saved[first])
        entries = {
            name: self.new_state(self.own(block.live_in | set(block.params)), block.insts[0])
            for name, block in function.blocks.items()
            if block.preds
        }
        for name, block in function.blocks.items():
            state = self.add_block(block, entries.get(name))
            for edge in block.edges:
                self.add_edge(name, edge, state, entries[edge.target])

    def own(self, values: set[str]) -> list[str]:
        first = self.function.classes[0].name
        return sorted(v for v in values if self.function.class_of.get(v, first) == self.cls.name)

    def own_operands(self, inst: Instruction) -> list[Operand]:
        return [operand for operand in inst.operands if self.own({operand.value})]

    def live_after(self, block: Block) -> list[list[str]]:
        """For each instruction."""
        lists, live = [], block.live_out
        for inst in reversed(block.insts):
            lists.append(self.own(live))
            live = live - inst.defs | inst.uses
        return lists[::-1]

    def alike_registers(self) -> list[list[str]]:
        """Groups that nothing tells apart, each cut to the most values that are live at once."""
        blocks = self.function.blocks.values()
        insts = [inst for block in blocks for inst in block.insts]
        pressure = max(
            len({*live, *self.own(inst.uses | inst.defs)})
            for block in blocks
            for inst, live in zip(block.insts, self.live_after(block), strict=True)
        )
        fixed = {operand.reg for inst in insts for operand in inst.operands}
        alike = defaultdict(list)
        for reg in self.cls.order:
            clobbers = tuple(reg in inst.clobbers for inst in insts)
            alike[reg if reg in fixed else "", reg in self.cls.callee_saved, clobbers].append(reg)
        return [group[:pressure] for group in alike.values() if pressure]

    # ---- States ----

    def boolean(self) -> Boolean:
        return self.solver_model.new_bool_var("")

    def priced(self, kind: str, cost: int, what: str) -> Boolean:
        self.costs.append((variable := self.boolean(), kind, cost, what))
        return variable

    def implies(self, condition: Boolean, *options: Boolean | None) -> None:
        self.solver_model.add_bool_or([~condition, *(x for x in options if x is not None)])

    def share_registers(self, holders: list[Places]) -> None:
        """Each register goes to at most one of them, and is saved if it goes to any."""
        for reg in dict.fromkeys(reg for places in holders for reg in places if reg != SLOT):
            rivals = [places[reg] for places in holders if reg in places]
            unsaved = [~self.saved[reg]] if reg in self.saved else []
            self.solver_model.add_at_most_one(rivals + unsaved)

    def new_state(self, values: list[str], inst: Instruction) -> State:
        """One for `inst` to start with, which may fix values to registers outside the order."""
        state = {value: {p: self.boolean() for p in (*self.regs, SLOT)} for value in values}
        for operand in inst.operands:
            if operand.role == "use" and operand.reg and operand.value in state:
                state[operand.value].setdefault(operand.reg, self.boolean())
        self.share_registers(list(state.values()))
        return state

    # ---- Edits ----

    def add_edits(
        self, value: str, old: Places, new: list[Places], weight: int, where: str
    ) -> None:
        """Brings a value from the places `old` to those of each that it becomes."""
        is_recomputable = value in self.function.recomputable
        in_regs = [held for place, held in old.items() if place != SLOT]
        fetch = self.priced(
            "recompute" if is_recomputable else "reload", weight, f"{value} {where}"
        )
        fills = []
        for place, held in (pair for places in new for pair in places.items()):
            kind, cost = ("store", MEMORY_COST) if place == SLOT else ("move", 1)
            if is_recomputable and place != SLOT:
                kind = "recompute"
            fill = self.priced(kind, cost * weight, f"{value} to {place} {where}")
            is_kept = place in self.regs or place == SLOT
            self.implies(held, fill, old.get(place) if is_kept else None)
            if not is_recomputable or place == SLOT:
                self.implies(fill, fetch, *in_regs)
            if place != SLOT:
                fills.append(fill)
        if not is_recomputable:
            self.implies(fetch, old.get(SLOT))
            self.implies(fetch, *fills)

    def add_edge(self, source: str, edge: Edge, old: State, new: State) -> None:
        target = self.function.blocks[edge.target]
        weight = min(self.function.blocks[source].weight, target.weight)
        sources = {value: value for value in new} | dict(zip(target.params, edge.args, strict=True))
        heirs = defaultdict(list)
        for value in new:
            heirs[sources[value]].append(value)
        heirs.pop("", None)
        where = f"on @{source} -> @{edge.target}"
        for value, group in heirs.items():
            self.add_edits(value, old[value], [new[heir] for heir in group], weight, where)
            for heir in group:
                self.require_somewhere(heir, new[heir])

    def require_somewhere(self, value: str, places: Places) -> None:
        if value not in self.function.recomputable:
            self.solver_model.add_bool_or(list(places.values()))

    # ---- Instructions ----

    def add_use(self, operand: Operand, places: Places, may_be_memory: bool, cost: int) -> None:
        if operand.reg:
            self.solver_model.add_bool_or([places[operand.reg]])
            return
        options = [places[reg] for reg in self.regs]
        if may_be_memory:
            options.append(self.priced("memory operand", cost, operand.value))
            self.implies(options[-1], places[SLOT])
        self.solver_model.add_bool_or(options)

    def add_def(self, operand: Operand, inst: Instruction, before: State, cost: int) -> Places:
        regs = [reg for reg in self.regs if reg not in inst.clobbers]
        if operand.constraint == "tied" and inst.operands[operand.tied_to].reg:
            regs = [inst.operands[operand.tied_to].reg]
        places = {reg: self.boolean() for reg in ([operand.reg] if operand.reg else regs)}
        if operand.constraint == "tied":
            inputs = inst.operands[1:3] if inst.commutes else [inst.operands[operand.tied_to]]
            for reg, held in places.items():
                self.implies(held, *(before[use.value].get(reg) for use in inputs))
        if operand.constraint == "any":
            places[SLOT] = self.priced("memory operand", cost, operand.value)
        if operand.value in self.function.recomputable and len(inst.operands) == 1:
            self.solver_model.add_at_most_one(places.values())  # the instruction may be left out
        else:
            self.solver_model.add_exactly_one(places.values())
        return places

    def add_instruction(
        self, inst: Instruction, before: State, live: list[str], weight: int
    ) -> State:
        """Returns the state after it."""
        operands, cost = self.own_operands(inst), MEMORY_COST * weight
        # Inputs that commute trade constraints, and the tie keeps one of the two in a register.
        traded = inst.operands[1:3] if inst.commutes else []
        defs: State = {}
        for operand in operands:
            if operand.role == "use":
                may_be_memory = (traded[1] if operand in traded else operand).constraint == "any"
                self.add_use(operand, before[operand.value], may_be_memory, cost)
            else:
                defs[operand.value] = self.add_def(operand, inst, before, cost)
        early = [defs[operand.value] for operand in operands if operand.role == "early"]
        if early:
            self.share_registers([*before.values(), *early])

        after: State = {}
        for value in (value for value in live if value not in defs):
            kept = [p for p in (*self.regs, SLOT) if p not in inst.clobbers]
            after[value] = {place: before[value][place] for place in kept}
            if value in inst.uses and defs:  # a def may take the register that it is read from
                for reg in kept[:-1]:
                    after[value][reg] = self.boolean()
                    self.implies(after[value][reg], before[value][reg])
            self.require_somewhere(value, after[value])
        if defs:
            self.share_registers([*after.values(), *defs.values()])
        return after | {value: defs[value] for value in live if value in defs}

    def add_block(self, block: Block, entry: State | None) -> State:
        """`entry` is None for the function's first. Returns the state at the end."""
        state = {value: {} for value in self.own(block.live_in)} if entry is None else entry
        # A lone edge makes the edits that the first instruction needs, at the same price.
        is_ready = len(block.preds) == 1
        for inst, live in zip(block.insts, self.live_after(block), strict=True):
            is_branch = inst is block.insts[-1] and len(block.edges) > 1
            if not (self.own_operands(inst) or inst.clobbers or is_branch):
                continue  # edits before it can as well come after it
            if not (is_ready and inst is block.insts[0]):
                old, state = state, self.new_state(list(state), inst)
                for value, places in state.items():
                    self.add_edits(value, old[value], [places], block.weight, f"before {inst.text}")
            state = self.add_instruction(inst, state, live, block.weight)
        return state

    def solve(self, limit: float) -> Solution:
        """`limit` is in the solver's own measure of work, so a run can be repeated."""
        variables, _, costs, _ = zip(*self.costs, strict=True) if self.costs else ([], [], [], [])
        self.solver_model.minimize(cp_model.LinearExpr.weighted_sum(variables, costs))
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.max_deterministic_time = limit
        # Optima are small sums, which a search for cores proves sooner than linear programs do.
        solver.parameters.optimize_with_core = True
        solver.parameters.cp_model_presolve = False
        solver.parameters.linearization_level = 0
        solver.parameters.cp_model_probing_level = 0
        solver.parameters.symmetry_level = 0
        status = solver.solve(self.solver_model)
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE, cp_model.UNKNOWN):
            raise ValueError(f"the model is {solver.status_name(status)}")
        bound = max(0, math.ceil(solver.best_objective_bound - 1e-6))
        if status == cp_model.UNKNOWN:
            return Solution(bound, None, [])
        edits = [(kind, cost, what) for x, kind, cost, what in self.costs if solver.value(x)]
        return Solution(bound, round(solver.objective_value), edits)


def solve(function: Function, limit: float) -> Solution:
    """The classes share nothing, so each is a problem of its own."""
    parts = [Model(function, cls).solve(limit) for cls in function.classes]
    costs = [part.cost for part in parts if part.cost is not None]
    return Solution(
        sum(part.bound for part in parts),
        sum(costs) if len(costs) == len(parts) else None,
        [edit for part in parts for edit in part.edits],
    )
