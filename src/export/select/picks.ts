// Runs the user's SQL. It runs in the dataset's own database, where it can see any table that they made.
import { meeting, WITH_OUTCOMES } from '../../duckdb/filters.js';
import { copyToParquet, readParquet } from '../../duckdb/parquet.js';
import { identifier } from '../../duckdb/text.js';
import type { Row } from '../../duckdb/values.js';
import { badOption, TracetabError } from '../../errors.js';
import { SESSIONS } from '../../schema/tables.js';
import type { Exporter } from '../exporter.js';
import type { Shape } from '../output/lines.js';

const COLUMNS_HINT = 'For the columns, run "tracetab schema sessions" and "tracetab schema session_outcomes".';
const UNSCORED_HINT = 'Try it with "tracetab sql", and in a join compare the keys of both sides.';
const HINTS: Record<string, string> = {
  '--sessions': 'The query must give a session_id column. Run "tracetab schema" for the tables, views and columns.',
  '--reward': `Give an expression, or a query with the columns session_id and reward. ${COLUMNS_HINT}`,
};

/** On lines of its own, so that a trailing comment ends there. */
const bare = (sql: string) => `\n${sql.replace(/;\s*$/, '')}\n`;

/**
 * Makes the table `picks`, with each selected session's `label`, `score` and `columns`, and gives the names and types of
 * those columns. `taken` has the columns that rows have anyway.
 */
export async function pick(exporter: Exporter, taken: Shape): Promise<Shape> {
  const { where, sessions, label, reward, signal } = exporter.settings;
  const sql = new UserSql(exporter);
  if (reward !== undefined) await sql.score(reward);
  const conditions = ['true'];
  if (where !== undefined) conditions.push(await meeting(exporter.source.database, where, signal));
  if (sessions !== undefined) {
    conditions.push(`session_id IN (SELECT q.session_id::VARCHAR FROM (${bare(sessions)}) q)`);
    await sql.run('--sessions', `DESCRIBE FROM sessions WHERE ${conditions.at(-1)}`);
  }
  const labels = await sql.overSessions('--label', `(${bare(label ?? 'NULL')})::BOOLEAN AS label`);
  const added = await addedColumns(sql, exporter, taken);
  const values = Object.keys(added.shape).map(
    (name) => `coalesce(to_json(added.${identifier(name)})::VARCHAR, 'null')`,
  );

  const path = exporter.scratch('picks.parquet');
  const query = `${sql.scored}
    SELECT _id AS session_id, labels.label, chosen.reward AS score, [${values}]::VARCHAR[] AS columns
    FROM (SELECT session_id AS _id, reward FROM sessions WHERE ${conditions.join(' AND ')}) chosen
    JOIN (${labels}) labels USING (_id) JOIN (${added.query}) added USING (_id)`;
  const given = (['where', 'sessions', 'label', 'columns'] as const).filter((name) => exporter.settings[name]);
  await sql.run(given.map((name) => `--${name}`).join(' or '), copyToParquet(query, path, 'none'));
  await exporter.run(`
    CREATE TABLE picks AS SELECT *, NULL::VARCHAR AS split FROM ${readParquet(path)};
    CREATE TABLE dropped (session_id VARCHAR, reason VARCHAR, match VARCHAR, seq INTEGER);
    CREATE VIEW kept AS FROM picks ANTI JOIN dropped USING (session_id)`);
  return added.shape;
}

async function addedColumns(sql: UserSql, { settings }: Exporter, taken: Shape) {
  const list = [settings.columns ?? []].flat().map(bare);
  const describe = async () => {
    const query = await sql.overSessions('--columns', list.join());
    const rows = await sql.run<{ column_name: string; column_type: string }>('--columns', `DESCRIBE ${query}`);
    return { query, columns: rows.slice(1).map((row) => [row.column_name, row.column_type] as const) };
  };
  let { query, columns } = await describe();
  if (settings.reward !== undefined && !columns.some(([name]) => name === 'reward')) {
    list.push('reward');
    ({ query, columns } = await describe());
  }
  // Rows have some of a session's columns already.
  const isNew = (name: string) => !Object.hasOwn(taken, name);
  const clash = columns.find(([name]) => !isNew(name) && !Object.hasOwn(SESSIONS, name));
  if (clash) throw badOption(`Invalid --columns: rows have a column ${clash[0]} already. Rename yours with AS.`);
  return { query, shape: Object.fromEntries(columns.filter(([name]) => isNew(name))) };
}

class UserSql {
  /** Goes before a query, so that its `sessions` has the rewards of `--reward`. */
  scored = '';

  constructor(private readonly exporter: Exporter) {}

  async run<T = Row>(flag: string, sql: string): Promise<T[]> {
    const { source, settings } = this.exporter;
    try {
      return await source.database.rows<T>(sql, { signal: settings.signal });
    } catch (error) {
      if (!(flag && error instanceof TracetabError && error.code === 'QUERY_FAILED')) throw error;
      const problem = error.message.replace(/\n+LINE \d+:[\s\S]*/, '');
      throw badOption(`Invalid ${flag}: ${problem}\n${HINTS[flag] ?? COLUMNS_HINT}`, { cause: error });
    }
  }

  /** A checked query for `_id` and `list`. The outcomes take a pass over the text, so it has them only if it needs them. */
  async overSessions(flag: string, list: string): Promise<string> {
    const over = async (source: string) => {
      const query = `SELECT session_id AS _id, ${list} FROM ${source}`;
      await this.run(flag, `DESCRIBE ${query}`);
      return query;
    };
    return over('sessions').catch(() => over(WITH_OUTCOMES));
  }

  async score(reward: string): Promise<void> {
    const query = /^\s*(?:SELECT|FROM|WITH)\b/i.test(reward)
      ? `SELECT DISTINCT q.session_id::VARCHAR AS _id, q.reward::DOUBLE AS _reward FROM (${bare(reward)}) q`
      : await this.overSessions('--reward', `(${bare(reward)})::DOUBLE AS _reward`);
    const path = this.exporter.scratch('rewards.parquet');
    await this.run('--reward', copyToParquet(`FROM (${query}) WHERE isfinite(_reward)`, path, 'none'));
    const rewards = readParquet(path);
    const [twice] = await this.run(
      '',
      `SELECT _id FROM ${rewards} GROUP BY _id HAVING count(_id) > 1 ORDER BY _id LIMIT 1`,
    );
    if (twice) throw badOption(`Invalid --reward: it gives the session ${twice._id} several rewards. Aggregate them.`);
    const [scored] = await this.run('', `FROM ${rewards} SEMI JOIN sessions ON _id = session_id LIMIT 1`);
    if (!scored) throw badOption(`Invalid --reward: it gives no session a number. ${UNSCORED_HINT}`);
    this.scored = `WITH sessions AS (
      SELECT s.* REPLACE (_reward AS reward) FROM main.sessions s LEFT JOIN ${rewards} ON _id = session_id
    )`;
  }
}
