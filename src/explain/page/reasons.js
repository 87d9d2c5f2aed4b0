// Why an edit is there, in words. The allocator gives the kind of reason; the instructions and the
// ranges around the edit give the particulars. Each reason has a `brief` for the listing, and a
// `story` for the inspector.
import { ALLOCATOR_NAMES, Constraint, Kind, Loc, NONE, Reason, isReg, kindOf } from "./data.js";
import { blockLink, instLink, plural, valueChip } from "./dom.js";

const actor = (f, inst) => [f.isCall(inst) && "the call ", instLink(f, inst)];

/** Whether an instruction clobbers a register, or has an operand that is fixed over it. */
function takes(f, inst, reg) {
  const isFixed = ({ constraint, loc }) => constraint === Constraint.FIXED && f.overlap(loc, reg);
  return f.clobberedBy(inst).includes(reg) || f.operandsOf(inst).some(isFixed);
}

/** What a stored value lives through while its memory is needed. */
function findSpillCauses({ f, live }, edit) {
  const pressure = live.pressureOf(edit.value);
  const causes = { pressure, clobberers: [], peak: NONE };
  for (const r of live.rangesOf(edit.value).filter((range) => f.ranges.loc[range] === edit.to)) {
    for (let i = f.ranges.first[r]; i < f.ranges.end[r]; i++) {
      if (f.insts.clobbers[i] !== 0) causes.clobberers.push(i);
      if (causes.peak === NONE || pressure.total[i] > pressure.total[causes.peak]) causes.peak = i;
    }
  }
  const culprits = causes.clobberers.filter((i) => f.clobberedBy(i).includes(edit.from));
  const calls = causes.clobberers.filter((i) => f.isCall(i));
  const firstOf = (insts) => insts.find((i) => i >= edit.inst) ?? insts[0];
  return { ...causes, calls, culprit: firstOf(culprits) ?? firstOf(calls) ?? NONE };
}

function forOperand({ f }, edit) {
  const { inst } = edit;
  const to = f.placeName(edit.to);
  const uses = inst === NONE ? [] : f.operandsOf(inst).filter((operand) => !operand.isDef);
  const use = uses.find(({ loc }) => loc === edit.to) ?? uses.find((o) => o.value === edit.value);
  if (!use) {
    return {
      brief: `changes place, to ${to}`,
      story: `The value was made or kept in one place, and the code that follows has it in ${to}.`,
    };
  }
  const demands = {
    [Constraint.FIXED]: [`needs it in ${to}`, `is fixed to ${to}`],
    [Constraint.STACK]: ["needs it on the stack", "is fixed to a place on the stack"],
    [Constraint.SUBSET]: ["takes only some registers", "must be in one of a subset of registers"],
    [Constraint.MEMORY]: ["needs it in memory", "must be in memory"],
  };
  const [brief, demand] = demands[use.constraint] ?? ["reads it", "is read from a register"];
  const whereabouts = {
    [Kind.RELOAD]: "no register held the value here",
    [Kind.RECOMPUTE]: "no register held the value, which is cheaper to make again than to reload",
  };
  const was = whereabouts[edit.kind] ?? `the value was in ${f.placeName(edit.from)}`;
  return {
    brief: [actor(f, inst), ` ${brief}`],
    story: ["An operand of ", actor(f, inst), ` ${demand}, and ${was}.`],
  };
}

function forTie({ f }, edit) {
  const isStore = edit.kind === Kind.STORE;
  const where = isStore ? "An instruction" : ["Instruction ", instLink(f, edit.inst)];
  return {
    brief: isStore
      ? "a tied result overwrites it"
      : [instLink(f, edit.inst), " overwrites its input"],
    story: [
      [where, " writes its result over this input, as two-address instructions do. "],
      "The value is read again later, so ",
      isStore ? "it is kept in memory." : "a second register must hold it.",
    ],
  };
}

function describeCalls(f, { calls, pressure }) {
  const lost = f.clobberedBy(calls[0]);
  const survivors = pressure.cls.order.filter((reg) => !lost.includes(reg)).length;
  const which = calls.length > 1 ? `${plural(calls.length, "call")}, such as ` : "the call ";
  return [
    ["It is live across ", which, instLink(f, calls[0]), ", which "],
    survivors === 0 ? "none" : `only ${survivors}`,
    ` of the ${pressure.limit} ${pressure.cls.name} registers survive. `,
  ];
}

const PLACEMENT = "A store goes where it runs least often, which may be well before it is needed.";

function forClobber(view, edit) {
  const { f } = view;
  const from = f.placeName(edit.from);
  const causes = edit.kind === Kind.STORE ? findSpillCauses(view, edit) : null;
  const isHere = edit.inst !== NONE && isReg(edit.from) && takes(f, edit.inst, edit.from);
  const culprit = isHere ? edit.inst : (causes?.culprit ?? NONE);
  const who = culprit === NONE ? "a later instruction" : actor(f, culprit);
  return {
    brief: causes ? ["must outlive ", who] : [who, ` takes ${from}`],
    story: [
      ["The value is still needed after ", who, ", which clobbers or claims its register. "],
      causes?.calls.length > 0 && describeCalls(f, causes),
      causes ? PLACEMENT : `It moves out of the way, to ${f.placeName(edit.to)}.`,
    ],
  };
}

function forPressure(view, edit) {
  const { f } = view;
  if (ALLOCATOR_NAMES[f.summary.allocator] === "stack") {
    return {
      brief: "every value has a slot",
      story: "The stack allocator stores every value as soon as it is made.",
    };
  }
  const causes = findSpillCauses(view, edit);
  const { pressure, peak, calls } = causes;
  if (peak !== NONE && pressure.total[peak] > pressure.limit) {
    const [count, limit] = [pressure.total[peak], plural(pressure.limit, "register")];
    return {
      brief: [`${count} live at `, instLink(f, peak), `, for ${limit}`],
      story: [
        ["At ", instLink(f, peak), `, ${count} ${pressure.cls.name} values are live, and there `],
        `are ${limit} for them. This is one of those that gave way. ${PLACEMENT}`,
      ],
    };
  }
  if (calls.length > 0) {
    return {
      brief: ["evicted, and live across ", actor(f, calls[0])],
      story: [describeCalls(f, causes), PLACEMENT],
    };
  }
  return {
    brief: "its register is needed",
    story: `Another value took its register, and none that would do was free. ${PLACEMENT}`,
  };
}

function forPhi({ f }, edit) {
  const phis = edit.edge === NONE ? [] : [...f.phisOn(edit.edge)];
  const fed = phis.filter(([, arg]) => arg === edit.value).map(([phi]) => phi);
  if (fed.length !== 1) {
    return {
      brief: "passes to or from a phi",
      story: "The value goes through a phi, whose input and result are in different places.",
    };
  }
  const phi = () => valueChip(f, fed[0]);
  let why = "They are in different phi classes, so nothing tied them to one place.";
  if (edit.kind === Kind.RECOMPUTE) {
    why = "The input is a constant, so it is made on the edge.";
  } else if (f.phiClassOf(fed[0]).includes(edit.value)) {
    why = "They are in one phi class, but the two ends of the edge keep it in different places.";
  }
  return {
    brief: ["becomes the phi ", phi()],
    story: ["On ", f.edgeName(edit.edge), " the value becomes the phi ", phi(), `. ${why}`],
  };
}

function forEdge({ f }, edit) {
  const target = edit.edge === NONE ? NONE : f.edges.target[edit.edge];
  const who = () => (target === NONE ? "the next block" : blockLink(f, target));
  const where = isReg(edit.to) ? `in ${f.placeName(edit.to)}` : "in memory";
  return {
    brief: [who(), ` expects it ${where}`],
    story: [
      ["A block has one entry map for all the edges that reach it, and that of ", who()],
      ` has the value ${where}. On this edge it is `,
      edit.kind === Kind.RECOMPUTE ? "nowhere yet." : `in ${f.placeName(edit.from)}.`,
    ],
  };
}

const EXPLAINERS = {
  [Reason.OPERAND]: forOperand,
  [Reason.TIE]: forTie,
  [Reason.CLOBBER]: forClobber,
  [Reason.PRESSURE]: forPressure,
  [Reason.PHI]: forPhi,
  [Reason.EDGE]: forEdge,
};

const GENERAL_STORIES = {
  [Reason.COPY]: "The two sides of a copy could not share a place.",
  [Reason.CYCLE]:
    "The moves of a parallel copy form a cycle, in which each would overwrite the source of " +
    "the next. One value is set aside first.",
  [Reason.BORROW]:
    "A move from memory to memory must pass through a register, and none was free. " +
    "One is saved, used and restored.",
};

export function explainEdit(view, edit) {
  // Another allocator's result may give any reason, with no value or instruction to go with it.
  const lacksInst = edit.inst === NONE && edit.reason === Reason.TIE;
  const explainer = edit.value !== NONE && !lacksInst && EXPLAINERS[edit.reason];
  if (explainer) return explainer(view, edit);
  const brief = view.phrases[edit.reason];
  return { brief, story: GENERAL_STORIES[edit.reason] ?? `It is there because ${brief}.` };
}

/** For a reload: the stores that may have filled its slot, and what to say if there are none. */
export function explainSpill({ f }, edit) {
  const storesOf = (values) =>
    f.edits.filter((store) => store.to === edit.from && values.has(store.value));
  const own = storesOf(new Set([edit.value]));
  const stores = own.length > 0 ? own : storesOf(new Set(f.phiClassOf(edit.value)));
  const otherwise =
    kindOf(edit.from) === Loc.STACK
      ? "It was passed on the stack."
      : "An instruction or a phi put it straight there.";
  return { stores, otherwise };
}
