/** The SQL types that tracetab's tables use. */
export type ColumnType = 'VARCHAR' | 'INTEGER' | 'BIGINT' | 'DOUBLE' | 'BOOLEAN' | 'TIMESTAMPTZ' | 'INTEGER[]';

/** Column names in order, each with its type. */
export type Layout = Readonly<Record<string, ColumnType>>;

/** Column names in order, each with its type and meaning. */
export type Columns = Readonly<Record<string, readonly [type: ColumnType, meaning: string]>>;

export type LayoutOf<C extends Columns> = { [Name in keyof C]: C[Name][0] };

export function layoutOf<C extends Columns>(columns: C): LayoutOf<C> {
  return Object.fromEntries(Object.entries(columns).map(([name, [type]]) => [name, type])) as LayoutOf<C>;
}
