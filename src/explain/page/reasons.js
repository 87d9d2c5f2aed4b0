// Why an edit is there, in words. The allocator gives the kind of reason, and may have recorded where
// the value lost its register. Nothing else is said but what the code and the ranges show. Each
// reason has a `brief` for the listing, and a `story` for the inspector.
import { ALLOCATOR_NAMES, Constraint, Kind, Loss, NONE, Reason, isReg } from "./data.js";
import { blockLink, edgeLink, instLink, plural, valueChip } from "./dom.js";
import { successorOf, surveyMemory, takes } from "./history.js";

const actor = (f, inst) => [f.isCall(inst) && "the call ", instLink(f, inst)];

export function explainLoss(f, loss) {
  const { cause, inst, edge } = loss;
  const reg = f.placeName(loss.reg);
  if (edge !== NONE) {
    const target = blockLink(f, f.edges.target[edge]);
    const why = {
      [Loss.JOIN]: [target, " starts without it"],
      [Loss.LOOP]: ["the loop of ", target, " starts without it"],
      [Loss.EXIT]: "the edge leaves a loop that was not relied on to keep it",
    };
    return [`gives up ${reg} on `, edgeLink(edge, f.edgeName(edge)), ": ", why[cause]];
  }
  if (cause === Loss.TIE) return [instLink(f, inst), ` writes its tied result over ${reg}`];
  if (takes(f, inst, loss.reg)) return [actor(f, inst), ` takes ${reg}`];
  const next = successorOf(f, loss);
  return [
    `gives up ${reg} `,
    next !== NONE && ["to ", valueChip(f, next), " "],
    "at ",
    instLink(f, inst),
  ];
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
    [Kind.RELOAD]: `the value was kept in ${f.placeName(edit.from)}`,
    [Kind.RECOMPUTE]: "the value is made again instead of being kept",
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

const PLACEMENT = "A store goes where it runs least often, which may be well before it is needed.";

/** A store of a value that the allocator evicted. */
function forSpill(view, edit) {
  const { f } = view;
  const losses = (f.losses.get(edit.value) ?? []).filter((loss) => loss.isDirty);
  const loss = losses.find(({ inst }) => inst === edit.inst) ?? losses[0];
  if (loss) {
    const others = losses.length > 1 && `, and in ${plural(losses.length - 1, "other place")}`;
    return {
      brief: [explainLoss(f, loss), others && ` (+${losses.length - 1})`],
      story: ["The value loses its register: ", explainLoss(f, loss), others, `. ${PLACEMENT}`],
    };
  }
  const { pressure, call, peak } = surveyMemory(view, edit);
  const across = () => ["in memory across ", actor(f, call)];
  const crowded = () => [
    "in memory at ",
    instLink(f, peak),
    `: ${pressure.total[peak]} live, for ${plural(pressure.limit, "register")}`,
  ];
  const isForCall = call !== NONE && (edit.reason === Reason.CLOBBER || peak === NONE);
  if (!isForCall && peak === NONE) return null;
  const fact = isForCall ? across : crowded;
  return { brief: fact(), story: ["The ranges show the value ", fact(), "."] };
}

function forClobber(view, edit) {
  const { f } = view;
  if (edit.kind === Kind.STORE) return forSpill(view, edit);
  if (edit.inst === NONE || !isReg(edit.from) || !takes(f, edit.inst, edit.from)) return null;
  const brief = () => [actor(f, edit.inst), ` takes ${f.placeName(edit.from)}`];
  return {
    brief: brief(),
    story: ["The value is still needed, and ", brief(), `. It moves to ${f.placeName(edit.to)}.`],
  };
}

function forPressure(view, edit) {
  if (ALLOCATOR_NAMES[view.f.summary.allocator] === "stack") {
    return {
      brief: "every value has a slot",
      story: "The stack allocator stores every value as soon as it is made.",
    };
  }
  return edit.kind === Kind.STORE ? forSpill(view, edit) : null;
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

function forEdge(view, edit) {
  const { f } = view;
  // Such a store may stand anywhere before the edge that calls for it.
  if (edit.kind === Kind.STORE && edit.edge === NONE) return forSpill(view, edit);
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
    "A move from memory to memory must pass through a register. The allocator knew of none " +
    "that it could overwrite at no cost, so one is saved, used and restored.",
};

export function explainEdit(view, edit) {
  // Another allocator's result may give any reason, with no value or instruction to go with it.
  const lacksInst = edit.inst === NONE && edit.reason === Reason.TIE;
  const explainer = edit.value !== NONE && !lacksInst && EXPLAINERS[edit.reason];
  const particulars = explainer && explainer(view, edit);
  if (particulars) return particulars;
  const brief = view.phrases[edit.reason];
  return { brief, story: GENERAL_STORIES[edit.reason] ?? `It is there because ${brief}.` };
}
