// Reading what page.c wrote, and the constants of <phial/regalloc.h>.

export const NONE = -1;
export const Loc = { REG: 1, SLOT: 2, STACK: 3, CELL: 4, CONSTANT: 5 };
export const Role = { USE: 0, DEF: 1, LATE_USE: 2, EARLY_DEF: 3 };
export const Constraint = {
  REG: 0,
  ANY: 1,
  FIXED: 2,
  SUBSET: 3,
  TIED: 4,
  MEMORY: 5,
  STACK: 6,
  SUBSET_OR_MEMORY: 7,
  ANYWHERE: 8,
};
export const InstFlag = { COPY: 1, CALL: 8 };
export const ValueFlag = { RECOMPUTE: 1 };
export const Kind = { MOVE: 0, STORE: 1, RELOAD: 2, RECOMPUTE: 3 };
export const KIND_NAMES = ["move", "store", "reload", "recompute"];
export const ALLOCATOR_NAMES = ["scan", "color", "stack", "best", "local"];
export const Reason = {
  OPERAND: 0,
  TIE: 1,
  CLOBBER: 2,
  PRESSURE: 3,
  PHI: 4,
  EDGE: 5,
  COPY: 6,
  CYCLE: 7,
  BORROW: 8,
};
/** As in scan/losses.h. */
export const Loss = { CLOBBER: 0, TIE: 1, PRESSURE: 2, JOIN: 3, LOOP: 4, EXIT: 5 };

const MAX_REGS = 64;
export const kindOf = (loc) => loc >>> 29;
export const indexOf = (loc) => loc & 0x1fffffff;
export const isReg = (loc) => kindOf(loc) === Loc.REG;
export const isPlace = (loc) => loc !== 0 && kindOf(loc) !== Loc.CONSTANT;
export const classOf = (loc) => Math.floor(indexOf(loc) / MAX_REGS);
export const regOf = (loc) => indexOf(loc) % MAX_REGS;
export const regLoc = (cls, reg) => (Loc.REG << 29) | (cls * MAX_REGS + reg);

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const DIGIT_VALUES = Uint8Array.from({ length: 128 }, (_, code) =>
  DIGITS.indexOf(String.fromCharCode(code)),
);

/** Undoes ph_json_column(). */
export function readColumn(text) {
  const numbers = new Int32Array(text.length);
  let count = 0;
  for (let i = 0, previous = 0, bits = 0, shift = 0; i < text.length; i++) {
    const digit = DIGIT_VALUES[text.charCodeAt(i)];
    bits |= (digit & 31) << shift;
    shift += 5;
    if (digit < 32) {
      numbers[count++] = previous = (previous + ((bits >>> 1) ^ -(bits & 1))) | 0;
      bits = shift = 0;
    }
  }
  return numbers.slice(0, count);
}

export function readTable(table) {
  return Object.fromEntries(Object.entries(table).map(([key, text]) => [key, readColumn(text)]));
}

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** A string stands for bytes. Those that are not UTF-8, or would not show, become U+FFFD. */
export function readText(bytes) {
  if (bytes === null || bytes === undefined) return null;
  if (!/[^ -~]/.test(bytes)) return bytes;
  const text = UTF8.decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
  return text.replace(/\s/g, " ").replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
}

export function readAbout() {
  const about = JSON.parse(document.querySelector("script.about").textContent);
  return { title: readText(about.title) ?? "", reasons: about.reasons };
}

/** Each function's summary, with `load()` for the rest. */
export function readSummaries() {
  return Array.from(document.querySelectorAll("script.summary"), (element, index) => {
    const summary = JSON.parse(element.textContent);
    return {
      ...summary,
      index,
      name: readText(summary.name) ?? `function ${index}`,
      cost: summary.cost / 100,
      weightedCost: summary.weightedCost / 100,
      load: () => JSON.parse(element.nextElementSibling.textContent),
    };
  });
}
