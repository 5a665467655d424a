// Loads the WebAssembly that kernel/lift.ts is compiled to, and lays out its memory.
import { readFileSync } from 'node:fs';

/** The functions of kernel/lift.ts, which explains them. Places are addresses in `heap`. */
export interface Kernel {
  lift(
    from: number,
    end: number,
    to: number,
    table: number,
    keys: number,
    least: number,
    mark: number,
    firstId: number,
  ): number;
  lifted(): number;
  withoutEscapes(from: number, end: number, to: number): number;
  isAscii(from: number, end: number): 0 | 1;
  countBytes(from: number, end: number, low: number, high: number): number;
}

/** What `toString` calls for these two encodings, after a look-up that takes as long as a short string does. */
export interface Heap extends Buffer {
  latin1Slice(from: number, end: number): string;
  utf8Slice(from: number, end: number): string;
}

/** Node has it, but TypeScript declares it only for browsers. */
declare const WebAssembly: {
  Memory: new (pages: { initial: number }) => { buffer: ArrayBuffer };
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Kernel };
};

const PAGE = 64 * 1024;
export const MAX_LINE_BYTES = 16 * 1024 * 1024;
export const CHUNK_BYTES = 256 * 1024;
export const KEY_BYTES = 32;

// The first page is the kernel's own. A part of the memory costs nothing until a line is long enough to reach it.
export const MARK = PAGE;
export const KEYS = MARK + KEY_BYTES;
/** A file is read to here. A line from anywhere else is first copied to `LINE`. */
export const CHUNK = 2 * PAGE;
export const LINE = CHUNK + CHUNK_BYTES + PAGE;
/** The line without its long strings, and once that is parsed, one of them at a time. */
export const OUTPUT = LINE + MAX_LINE_BYTES + PAGE;
export const TABLE = OUTPUT + MAX_LINE_BYTES + PAGE;
const END = TABLE + MAX_LINE_BYTES;

export function loadKernel(): { kernel: Kernel; heap: Heap } {
  const memory = new WebAssembly.Memory({ initial: END / PAGE });
  const module = new WebAssembly.Module(readFileSync(new URL('./kernel.wasm', import.meta.url)));
  return {
    kernel: new WebAssembly.Instance(module, { env: { memory } }).exports,
    heap: Buffer.from(memory.buffer) as Buffer as Heap,
  };
}
