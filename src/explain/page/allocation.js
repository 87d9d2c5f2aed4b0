// One function with its result, and the rows in which it is listed.
import { InstFlag, Loc, NONE, Reason, classOf, indexOf, isPlace, isReg } from "./data.js";
import { kindOf, readColumn, readTable, readText, regLoc, regOf } from "./data.js";

/** A block's rows are its heading, then its edits and instructions, then its split edges. */
export const Row = { BLOCK: 0, EDIT: 1, INST: 2, SPLIT: 3 };

/** Where each of some ranges that tile an array starts, and then where the last ends. */
function startsOf(counts) {
  const starts = new Int32Array(counts.length + 1);
  counts.forEach((count, i) => (starts[i + 1] = starts[i] + count));
  return starts;
}

/** The range that each element of such an array is in. */
function ownersOf(starts) {
  const owners = new Int32Array(starts.at(-1));
  for (let i = 0; i + 1 < starts.length; i++) owners.fill(i, starts[i], starts[i + 1]);
  return owners;
}

export function span(first, end) {
  return Array.from({ length: end - first }, (_, i) => first + i);
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** What has no name goes by its number, and a name that is not unique is followed by it. */
function namer(sigil, names) {
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return (i) => {
    if (!names[i]) return sigil + i;
    return sigil + readText(names[i]) + (counts.get(names[i]) > 1 ? `·${i}` : "");
  };
}

function readClass(cls, index) {
  const registers = (text) => Array.from(readColumn(text), (reg) => regLoc(index, reg));
  return {
    index,
    name: readText(cls.name) ?? `class ${index}`,
    names: cls.names.map(readText),
    saveCost: cls.saveCost,
    order: registers(cls.order),
    calleeSaved: registers(cls.calleeSaved),
    saved: registers(cls.saved),
    clobbers: cls.clobbers.map(registers),
    file: cls.file,
    units: cls.units?.map((text) => Array.from(readColumn(text))),
  };
}

/** What one access costs, beyond the instruction itself. */
export const memoryCost = (loc) => Number(kindOf(loc) === Loc.SLOT || kindOf(loc) === Loc.STACK);

export class Allocation {
  constructor(summary) {
    const data = summary.load();
    const table = (name) => readTable(data.tables[name]);
    this.summary = summary;
    this.classes = data.classes.map(readClass);
    this.sizes = data.sizes && readColumn(data.sizes);
    this.blocks = table("blocks");
    this.edges = table("edges");
    this.loops = table("loops");
    this.insts = table("insts");
    this.operands = table("operands");
    this.values = table("values");
    this.ranges = table("ranges");
    this.params = readColumn(data.params);
    this.args = readColumn(data.args);
    this.numBlocks = this.blocks.rank.length;
    this.numInsts = this.insts.flags.length;
    this.numValues = this.values.cls.length;

    this.link();
    this.readTexts(data.texts);
    this.readEdits(table("edits"), table("edgeEdits"), table("splits"), data.texts);
    this.readLosses(table("losses"));
    this.listRows();
    this.findEdgeEdits();
    this.findPlaces();
    this.findPhiClasses();
  }

  link() {
    const { blocks, edges, insts, operands } = this;
    blocks.frequency = new Float32Array(blocks.frequency.buffer);
    edges.frequency = new Float32Array(edges.frequency.buffer);
    blocks.firstInst = startsOf(blocks.numInsts);
    blocks.firstParam = startsOf(blocks.numParams);
    blocks.firstEdge = startsOf(blocks.numEdges);
    insts.firstOperand = startsOf(insts.numOperands);
    insts.block = ownersOf(blocks.firstInst);
    edges.source = ownersOf(blocks.firstEdge);
    operands.inst = ownersOf(insts.firstOperand);
    this.paramBlocks = ownersOf(blocks.firstParam);
    this.liveEdges = span(0, edges.target.length).filter((e) => this.isReached(edges.source[e]));
    this.arrivals = groupBy(this.liveEdges, (e) => edges.target[e]);
  }

  readTexts(texts) {
    this.valueName = namer("%", texts.values);
    this.blockName = namer("@", texts.blocks);
    this.insts.text = texts.insts;
    this.insts.mnemonic = new Array(this.numInsts);
    for (let i = 0, next = 0; i < this.numInsts; i++) {
      if (typeof texts.insts[i] !== "string") this.insts.mnemonic[i] = texts.mnemonics[next++];
    }
  }

  readEdits(inBlocks, onEdges, splits, texts) {
    const read = (table, i, text, block, frequency) => ({
      from: table.from[i],
      to: table.to[i],
      value: table.value[i],
      inst: table.inst[i],
      kind: table.kind[i],
      reason: table.reason[i],
      text: readText(text),
      block,
      frequency,
      cost: frequency * (1 + memoryCost(table.from[i]) + memoryCost(table.to[i])),
      edge: NONE,
      row: NONE,
    });
    this.edits = Array.from(inBlocks.inst, (inst, i) => {
      const block = this.insts.block[inst];
      return read(inBlocks, i, texts.edits[i], block, this.blocks.frequency[block]);
    });
    this.editsBefore = groupBy(this.edits, (edit) => edit.inst);
    this.splits = new Map();
    splits.edge.forEach((edge, s) => {
      const [block, frequency] = [this.edges.source[edge], this.edges.frequency[edge]];
      const own = span(splits.firstEdit[s], splits.firstEdit[s] + splits.numEdits[s]).map((i) =>
        read(onEdges, i, texts.edgeEdits[i], block, frequency),
      );
      this.splits.set(edge, own);
      for (const edit of own) this.edits.push(edit);
    });
  }

  readLosses({ value, reg, inst, edge, cause, isDirty }) {
    const read = (i) => ({
      value: value[i],
      reg: reg[i],
      inst: inst[i],
      edge: edge[i],
      cause: cause[i],
      isDirty: isDirty[i] !== 0,
    });
    this.losses = groupBy(span(0, value.length).map(read), (loss) => loss.value);
  }

  /** A row has a `type`, a `block`, and an `edit`, an `inst` or an `edge`. */
  listRows() {
    const rows = (this.rows = []);
    const add = (type, block, inst, edge, edit) => rows.push({ type, block, inst, edge, edit }) - 1;
    const addEdits = (edits, edge) =>
      edits?.forEach((edit) => (edit.row = add(Row.EDIT, edit.block, edit.inst, edge, edit)));
    this.blocks.row = new Int32Array(this.numBlocks);
    this.insts.row = new Int32Array(this.numInsts);
    this.edges.row = new Int32Array(this.edges.target.length).fill(NONE);
    for (let b = 0; b < this.numBlocks; b++) {
      this.blocks.row[b] = add(Row.BLOCK, b, this.blocks.firstInst[b], NONE, null);
      for (let i = this.blocks.firstInst[b]; i <= this.terminatorOf(b); i++) {
        addEdits(this.editsBefore.get(i), NONE);
        this.insts.row[i] = add(Row.INST, b, i, NONE, null);
      }
      for (const edge of this.edgesFrom(b).filter((e) => this.splits.has(e))) {
        this.edges.row[edge] = add(Row.SPLIT, b, NONE, edge, null);
        addEdits(this.splits.get(edge), edge);
      }
    }
  }

  /**
   * The edits of an edge that has no block stand at the start of its target, if no other edge goes
   * there, or else before its terminator. Those of a branch are told apart by Liveness.
   */
  findEdgeEdits() {
    const isOnEdge = (edit) => edit.reason === Reason.PHI || edit.reason === Reason.EDGE;
    const isHelper = (edit) => edit?.reason === Reason.CYCLE || edit?.reason === Reason.BORROW;
    const isOnly = (edge) => this.edges.target[edge] !== 0 && this.siblingsOf(edge).length === 1;
    this.edgeEdits = new Map();
    this.beforeBranches = new Map();
    for (const [edge, edits] of this.splits) this.giveToEdge(edge, edits);
    for (let b = 0; b < this.numBlocks; b++) {
      const leaving = this.edgesFrom(b).filter((e) => !this.splits.has(e) && !isOnly(e));
      const last = this.editsBefore.get(this.terminatorOf(b)) ?? [];
      let first = leaving.length > 0 ? last.findIndex(isOnEdge) : NONE;
      while (isHelper(last[first - 1])) first--;
      if (first !== NONE) this.beforeBranches.set(b, { edges: leaving, edits: last.slice(first) });

      const [arriving] = this.edgesTo(b);
      if (arriving === undefined || !isOnly(arriving) || this.splits.has(arriving)) continue;
      let opening = this.editsBefore.get(this.blocks.firstInst[b]) ?? [];
      if (opening === last && first !== NONE) opening = last.slice(0, first);
      let end = opening.findLastIndex(isOnEdge) + 1;
      while (end > 0 && isHelper(opening[end])) end++;
      if (end > 0) this.giveToEdge(arriving, opening.slice(0, end));
    }
  }

  giveToEdge(edge, edits) {
    this.edgeEdits.set(edge, edits);
    for (const edit of edits) edit.edge = edge;
  }

  /** The locations that the result names: registers in their order of preference, then memory. */
  findPlaces() {
    const named = new Set(this.operands.loc);
    for (const edit of this.edits) named.add(edit.from).add(edit.to);
    const preferred = this.classes.flatMap((cls) => cls.order).filter((loc) => named.has(loc));
    const rest = [...named].filter(isPlace).sort((a, b) => (a >>> 0) - (b >>> 0));
    this.places = [...new Set([...preferred, ...rest])];
    this.laneOf = new Map(this.places.map((loc, lane) => [loc, lane]));
  }

  findPhiClasses() {
    const { web } = this.values;
    const joined = new Set(web.filter((name, value) => name !== value));
    const members = span(0, this.numValues).filter((value) => joined.has(web[value]));
    const groups = groupBy(members, (value) => web[value]);
    this.phiClasses = [...groups.values()].filter((group) => group.length > 1);
    this.phiClassByWeb = new Map(this.phiClasses.map((group) => [web[group[0]], group]));
  }

  phiClassOf(value) {
    return this.phiClassByWeb.get(this.values.web[value]) ?? [value];
  }

  isReached(block) {
    return this.blocks.rank[block] !== NONE;
  }

  terminatorOf(block) {
    return this.blocks.firstInst[block + 1] - 1;
  }

  loopDepth(block) {
    return this.loops.depth[this.blocks.loop[block]];
  }

  isLoopHeader(block) {
    return this.blocks.loop[block] !== 0 && this.loops.header[this.blocks.loop[block]] === block;
  }

  edgesFrom(block) {
    return span(this.blocks.firstEdge[block], this.blocks.firstEdge[block + 1]);
  }

  edgesTo(block) {
    return this.arrivals.get(block) ?? [];
  }

  siblingsOf(edge) {
    return this.edgesTo(this.edges.target[edge]);
  }

  paramsOf(block) {
    const { firstParam } = this.blocks;
    return Array.from(this.params.subarray(firstParam[block], firstParam[block + 1]));
  }

  /** The edge's argument for each parameter of its target. */
  phisOn(edge) {
    const first = this.edges.firstArg[edge];
    return new Map(this.paramsOf(this.edges.target[edge]).map((p, i) => [p, this.args[first + i]]));
  }

  /** Each `phi` that has `value` as its argument, with the `edge`. */
  phisFedBy(value) {
    return this.liveEdges.flatMap((edge) =>
      [...this.phisOn(edge)].filter(([, arg]) => arg === value).map(([phi]) => ({ phi, edge })),
    );
  }

  operandsOf(inst) {
    const { value, role, constraint, arg, loc } = this.operands;
    return span(this.insts.firstOperand[inst], this.insts.firstOperand[inst + 1]).map((k) => ({
      value: value[k],
      role: role[k],
      isDef: role[k] % 2 === 1,
      constraint: constraint[k],
      arg: arg[k],
      loc: this.insts.flags[inst] & InstFlag.COPY ? 0 : loc[k],
    }));
  }

  clobberedBy(inst, classes = this.classes) {
    const set = this.insts.clobbers[inst];
    return set === 0 ? [] : classes.flatMap((cls) => cls.clobbers[set - 1]);
  }

  /** A value's class, and its size if it has one of its own. */
  typeOf(value) {
    const { name } = this.classes[this.values.cls[value]];
    return this.sizes?.[value] ? `${name}, ${this.sizes[value]} bytes` : name;
  }

  /** Whether two places are one, or are registers with a unit in common. */
  overlap(a, b) {
    if (a === b || !isReg(a) || !isReg(b)) return a === b;
    const [x, y] = [a, b].map((reg) => {
      const { file, units } = this.classes[classOf(reg)];
      return { file, units: units?.[regOf(reg)] ?? [] };
    });
    return x.file === y.file && x.units.some((unit) => y.units.includes(unit));
  }

  isCall(inst) {
    return (this.insts.flags[inst] & InstFlag.CALL) !== 0;
  }

  /** Whether the client emits nothing for it: a copy, or a value that each reader recomputes. */
  isLeftOut(inst) {
    const operands = this.operandsOf(inst);
    return operands.length > 0 && operands.every((operand) => operand.loc === 0);
  }

  placeName(loc) {
    if (isReg(loc)) return this.classes[classOf(loc)].names[regOf(loc)];
    if (kindOf(loc) === Loc.CONSTANT) return this.valueName(indexOf(loc));
    if (kindOf(loc) === Loc.CELL) return `cell ${regOf(loc)}`;
    return `${kindOf(loc) === Loc.SLOT ? "slot" : "stack"} ${indexOf(loc)}`;
  }

  edgeName(edge) {
    const { source, target } = this.edges;
    return `${this.blockName(source[edge])} → ${this.blockName(target[edge])}`;
  }

  instText(inst) {
    const block = this.insts.block[inst];
    const text = readText(this.insts.text[inst]);
    if (text !== null) {
      const edges = inst === this.terminatorOf(block) ? this.edgesFrom(block) : [];
      const isTarget = (b) => edges.some((edge) => this.edges.target[edge] === b);
      return text.replace(/@(\d+)\b/g, (all, b) => (isTarget(+b) ? this.blockName(+b) : all));
    }
    const mnemonic = readText(this.insts.mnemonic[inst]) ?? "instruction";
    const operands = this.operandsOf(inst).filter((operand) => operand.loc !== 0);
    const list = (isDef) =>
      operands
        .filter((operand) => operand.isDef === isDef)
        .map((operand) => this.placeName(operand.loc))
        .join(", ");
    return `${list(true) && `${list(true)} = `}${mnemonic} ${list(false)}`.trimEnd();
  }

  editText(edit) {
    return edit.text ?? `${this.placeName(edit.to)} ← ${this.placeName(edit.from)}`;
  }
}
