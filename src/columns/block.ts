import type { Layout } from '../schema/column.js';
import { NumberColumn, TextColumn } from './column.js';

export type Column = NumberColumn | TextColumn;

/** A list of integers is held as its JSON. */
export type ColumnsOf<L extends Layout> = {
  readonly [Name in keyof L]: L[Name] extends 'VARCHAR' | 'INTEGER[]' ? TextColumn : NumberColumn;
};

/** Text columns whose values rarely repeat, so that looking each one up would be wasted. */
const UNREPEATED = new Set([
  ...['content_text', 'thinking', 'tool_input', 'details', 'event_id', 'response_id', 'tool_call_id'],
  ...['log_id', 'root_session_id', 'title', 'metadata', 'logged_facts', 'logged_usage'],
]);

/** Some rows of a table, by column. It grows as needed, and is cleared and used again. */
export class Block<L extends Layout = Layout> {
  length = 0;
  readonly columns: ColumnsOf<L>;
  private readonly all: Column[];
  private readonly text = { bytes: 0 };
  private capacity = 0;

  constructor(readonly layout: L) {
    // Only a table with `seq` has several rows for a session.
    const repeats = (name: string) => (name === 'session_id' ? 'seq' in layout : !UNREPEATED.has(name));
    const entries = Object.entries(layout).map(([name, type]): [string, Column] => [
      name,
      type === 'VARCHAR' || type === 'INTEGER[]' ? new TextColumn(repeats(name), this.text) : new NumberColumn(),
    ]);
    this.columns = Object.fromEntries(entries) as ColumnsOf<L>;
    this.all = entries.map(([, column]) => column);
    this.reserve(256);
  }

  get textBytes(): number {
    return this.text.bytes;
  }

  column(name: string): Column | undefined {
    return Object.hasOwn(this.columns, name) ? this.columns[name] : undefined;
  }

  /** Adds a row of nulls, and returns its number. */
  addRow(): number {
    this.reserve(this.length + 1);
    return this.length++;
  }

  /** Adds these rows of a block that has at least the same columns. */
  append(source: Block, rows: Int32Array): void {
    this.reserve(this.length + rows.length);
    for (const [name, column] of Object.entries<Column>(this.columns))
      column.gather(source.column(name) as never, rows, this.length);
    this.length += rows.length;
  }

  /** Leaves it with `length` rows of nulls. */
  clear(length = 0): void {
    for (const column of this.all) column.clear(this.length);
    this.text.bytes = 0;
    this.reserve(length);
    this.length = length;
  }

  private reserve(rows: number): void {
    if (rows <= this.capacity) return;
    this.capacity = Math.max(rows, this.capacity * 2);
    for (const column of this.all) column.grow(this.capacity);
  }
}
