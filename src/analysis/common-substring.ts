interface Match {
  /** Where it starts in the first text, and in the second. */
  inFirst: number;
  inSecond: number;
  length: number;
}

const NONE = -1;

/** The longest stretch that two texts share, in linear time. Of equals, the earliest in `first`, then in `second`. */
export function longestCommonSubstring(first: Int32Array, second: Int32Array): Match {
  const automaton = new SuffixAutomaton(second);
  const best = { inFirst: 0, inSecond: 0, length: 0 };
  let [state, length] = [0, 0];
  for (let at = 0; at < first.length; at++) {
    const symbol = first[at] as number;
    let next = automaton.follow(state, symbol);
    while (next === NONE && state !== 0) {
      state = automaton.suffix[state] as number;
      length = automaton.longest[state] as number;
      next = automaton.follow(state, symbol);
    }
    if (next === NONE) continue;
    state = next;
    if (++length > best.length) {
      best.length = length;
      best.inFirst = at + 1 - length;
      best.inSecond = (automaton.firstEnd[state] as number) - length;
    }
  }
  return best;
}

/** Accepts every substring of a text. A state stands for the substrings that end at the same places. */
class SuffixAutomaton {
  /** By state: the length of its longest substring, the state of its next shorter suffixes, and where it first ends. */
  readonly longest: Int32Array;
  readonly suffix: Int32Array;
  readonly firstEnd: Int32Array;
  /** Each state's edges are a linked list. An edge is three numbers: its symbol, its target and the next edge. */
  private readonly firstEdge: Int32Array;
  private readonly edges: Int32Array;
  private stateCount = 0;
  private edgesEnd = 0;

  constructor(text: Int32Array) {
    // A text of n symbols needs at most 2n states and 3n edges.
    const byState = () => new Int32Array(2 * text.length + 1);
    [this.longest, this.suffix, this.firstEnd, this.firstEdge] = [byState(), byState(), byState(), byState()];
    this.edges = new Int32Array(9 * text.length);
    let whole = this.addState(0, NONE, 0);
    for (const symbol of text) whole = this.extend(whole, symbol);
  }

  follow(state: number, symbol: number): number {
    const edge = this.edgeOf(state, symbol);
    return edge === NONE ? NONE : (this.edges[edge + 1] as number);
  }

  private extend(whole: number, symbol: number): number {
    const { longest, suffix, edges } = this;
    const length = (longest[whole] as number) + 1;
    const added = this.addState(length, 0, length);
    let state = whole;
    for (; state !== NONE && this.edgeOf(state, symbol) === NONE; state = suffix[state] as number) {
      this.addEdge(state, symbol, added);
    }
    if (state === NONE) return added;

    const target = this.follow(state, symbol);
    const reach = (longest[state] as number) + 1;
    suffix[added] = target;
    if (longest[target] === reach) return added;

    // Only the shorter of the target's substrings end here too, so they move to a state of their own.
    const split = this.addState(reach, suffix[target] as number, this.firstEnd[target] as number);
    for (let edge = this.firstEdge[target] as number; edge !== NONE; edge = edges[edge + 2] as number) {
      this.addEdge(split, edges[edge] as number, edges[edge + 1] as number);
    }
    for (; state !== NONE && this.follow(state, symbol) === target; state = suffix[state] as number) {
      edges[this.edgeOf(state, symbol) + 1] = split;
    }
    suffix[target] = split;
    suffix[added] = split;
    return added;
  }

  private edgeOf(state: number, symbol: number): number {
    let edge = this.firstEdge[state] as number;
    while (edge !== NONE && this.edges[edge] !== symbol) edge = this.edges[edge + 2] as number;
    return edge;
  }

  private addState(longest: number, suffix: number, firstEnd: number): number {
    const state = this.stateCount++;
    this.longest[state] = longest;
    this.suffix[state] = suffix;
    this.firstEnd[state] = firstEnd;
    this.firstEdge[state] = NONE;
    return state;
  }

  private addEdge(state: number, symbol: number, target: number): void {
    const edge = this.edgesEnd;
    this.edges[edge] = symbol;
    this.edges[edge + 1] = target;
    this.edges[edge + 2] = this.firstEdge[state] as number;
    this.firstEdge[state] = edge;
    this.edgesEnd += 3;
  }
}
