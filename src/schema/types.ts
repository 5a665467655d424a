// The tables' types for TypeScript, derived from the schema.
import type { Bool, DateDay, Float64, Int32, Int64, List, TimestampMicrosecond, Utf8 } from 'apache-arrow';
import type { Columns } from './column.js';
import type { TABLES } from './tables.js';
import type { VIEWS } from './views.js';

interface ArrowTypes {
  VARCHAR: Utf8;
  INTEGER: Int32;
  BIGINT: Int64;
  DOUBLE: Float64;
  BOOLEAN: Bool;
  TIMESTAMPTZ: TimestampMicrosecond;
  'INTEGER[]': List<Int32>;
}

interface PlainTypes {
  VARCHAR: string;
  INTEGER: number;
  BIGINT: number;
  DOUBLE: number;
  BOOLEAN: boolean;
  TIMESTAMPTZ: Date;
  'INTEGER[]': number[];
}

type Relations = typeof TABLES & typeof VIEWS;

/** The name of a table or view. */
export type RelationName = keyof Relations;

export type ArrowColumns<C extends Columns> = { -readonly [Name in keyof C]: ArrowTypes[C[Name][0]] };
export type DimensionColumns<D extends string> = {
  [Name in D]: Name extends 'day' | 'week' | 'month' ? DateDay : Utf8;
};

/** The Arrow columns of a table or view, as in `Table<ColumnsOf<'events'>>`. */
export type ColumnsOf<Name extends RelationName> = { [Each in RelationName]: ArrowColumns<Relations[Each]> }[Name];

/** A row of a table or view as a plain object, as in `rows<RowOf<'sessions'>>('FROM sessions')`. */
export type RowOf<Name extends RelationName> = PlainRow<Relations[Name]>;
type PlainRow<C extends Columns> = { -readonly [Name in keyof C]: PlainTypes[C[Name][0]] | null };
