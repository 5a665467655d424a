import { closeSync, openSync, writeFileSync } from 'node:fs';
import type { Layout } from '../../schema/column.js';
import { Block } from '../block.js';
import type { Compression } from './compression.js';
import { MAGIC } from './format.js';
import { PART_BYTES } from './parts.js';
import { groupOf, ROW_GROUP_BYTES, type RowGroup, total, trailerOf } from './row-groups.js';
import { type Output, writeGroup } from './write-group.js';

/** An update rewrites whole groups, so they are half the size that DuckDB would give them. */
export const ROW_GROUP_ROWS = 65536;

class OutputFile implements Output {
  position = 0;
  readonly groups: RowGroup[] = [];
  private readonly fd: number;

  constructor(readonly path: string) {
    this.fd = openSync(path, 'wx');
    this.write(MAGIC);
  }

  write(bytes: Buffer): void {
    writeFileSync(this.fd, bytes);
    this.position += bytes.length;
  }

  close(layout: Layout): void {
    const metadata = this.groups.map((group) => group.metadata);
    this.write(trailerOf(layout, metadata, total(this.groups, 'rows')));
    closeSync(this.fd);
  }
}

/** Writes rows as Parquet files of about a part's size. Its calls block. */
export class TableWriter<L extends Layout> {
  /** The rows of the next group. Call `flushIfFull` after adding one. */
  readonly block: Block<L>;
  /** Those written since they were last taken. */
  readonly groups: RowGroup[] = [];
  private file: OutputFile | null = null;
  private files = 0;
  /** Kept, because a decoder that meets it may take it for a bad record and go on. */
  private failure: unknown = null;

  /** Its files are `<stem>-0.parquet` and so on. With no rows there is none. */
  constructor(
    layout: L,
    private readonly stem: string,
    private readonly compression: Compression,
  ) {
    this.block = new Block(layout);
  }

  append(source: Block, rows: Int32Array): void {
    for (let done = 0; done < rows.length; ) {
      const some = rows.subarray(done, done + ROW_GROUP_ROWS - this.block.length);
      this.block.append(source, some);
      done += some.length;
      this.flushIfFull();
    }
  }

  /** Writes all of `source` as a group of its own, which spares copying it. */
  writeAsGroup(source: Block): void {
    this.file ??= new OutputFile(`${this.stem}-${this.files++}.parquet`);
    const { path, groups } = this.file;
    const group = groupOf(path, writeGroup(source, this.block.layout, this.compression, this.file), groups.at(-1));
    groups.push(group);
    this.groups.push(group);
    if (this.file.position >= PART_BYTES) this.closeFile();
  }

  flushIfFull(): void {
    if (this.block.length >= ROW_GROUP_ROWS || this.block.textBytes >= ROW_GROUP_BYTES) this.flush();
  }

  flush(): void {
    try {
      if (this.block.length && !this.failure) this.writeAsGroup(this.block);
    } catch (error) {
      this.failure = error;
    }
    this.block.clear();
    if (this.failure) throw this.failure;
  }

  /** Writes out what it holds, and hands over `groups`. They can be read before their file is closed. */
  takeGroups(): RowGroup[] {
    this.flush();
    return this.groups.splice(0);
  }

  close(): RowGroup[] {
    const groups = this.takeGroups();
    this.closeFile();
    return groups;
  }

  private closeFile(): void {
    this.file?.close(this.block.layout);
    this.file = null;
  }
}
