// Meters print counts, names and hashes, and never a log's text.
import { createHash } from 'node:crypto';
import { type ContextMeter, meterContext } from '../../analysis/context.js';
import { topOf } from '../../analysis/options.js';
import { meterOutputs, type OutputMeter } from '../../analysis/outputs.js';
import { retryLoopsQuery, toolLatencyQuery } from '../../analysis/queries.js';
import { counted, duration, grouped } from '../../numbers.js';
import type { RowOf } from '../../schema/types.js';
import { withAnalysisData } from '../analysis-data.js';
import type { ReadFlags } from '../flags.js';
import { facts, printResult, section } from '../sections.js';

type MeterFlags = ReadFlags & { json?: boolean; top?: number };

const short = (hash: string | null) => hash?.slice(0, 12) ?? null;
const partOf = (part: number, whole: number) => (whole ? ` (${((100 * part) / whole).toFixed(1)}%)` : '');

export function outputs(paths: string[], flags: MeterFlags): Promise<void> {
  return withAnalysisData(paths, flags, async ({ database }, options) => {
    const meter = await meterOutputs(database, { ...options, top: flags.top });
    await printResult(meter, flags, () => outputsText(meter, topOf(flags)));
  });
}

function outputsText(meter: OutputMeter, top: number): string {
  const { characters, redundant_characters: redundant } = meter;
  return [
    facts({
      Outputs: `${grouped(meter.outputs)}, with ${counted(characters, 'character')}: about ${counted(meter.estimated_tokens, 'token')}`,
      Truncated: grouped(meter.truncated_outputs),
      Repeated: `${grouped(meter.repeated_outputs)}, with ${counted(redundant, 'redundant character')}${partOf(redundant, characters)}`,
      'Re-sent': `${counted(meter.resends, 'time')} in later requests: about ${counted(meter.resent_tokens, 'token')}`,
    }),
    section(
      'By tool',
      meter.tools,
      (tool) => ({
        tool: tool.tool_name,
        outputs: tool.outputs,
        characters: tool.characters,
        tokens: tool.estimated_tokens,
        truncated: tool.truncated_outputs,
        repeated: tool.repeated_outputs,
        resent_tokens: tool.resent_tokens,
      }),
      top,
    ),
    section('Largest', meter.largest, (output) => ({
      tool: output.tool_name,
      characters: output.characters,
      truncated: output.is_truncated,
      resends: output.resends,
      seq: output.seq,
      session: output.session_id,
    })),
    section('Most repeated', meter.repeats, (group) => ({
      tool: group.tool_name,
      copies: group.copies,
      redundant: group.redundant_characters,
      sha256: short(group.sha256),
      seq: group.seq,
      session: group.session_id,
    })),
  ].join('');
}

export function context(paths: string[], flags: MeterFlags & { kind?: string }): Promise<void> {
  return withAnalysisData(paths, flags, async ({ database }, options) => {
    const meter = await meterContext(database, { ...options, top: flags.top, kind: flags.kind });
    await printResult(meter, flags, () => contextText(meter, topOf(flags)));
  });
}

function contextText(meter: ContextMeter, top: number): string {
  const { characters, redundant_characters: redundant } = meter;
  return [
    facts({
      Injections: `${grouped(meter.injections)}, with ${counted(characters, 'character')}`,
      Replacements: `${grouped(meter.replacements)}, which are not compared`,
      Repeats: `${grouped(meter.repeats)}, with ${counted(redundant, 'redundant character')}${partOf(redundant, characters)}: about ${counted(meter.redundant_tokens, 'token')}`,
    }),
    section(
      'By source',
      meter.sources,
      ({ redundant_characters, ...source }) => ({ ...source, redundant: redundant_characters }),
      top,
    ),
    section('Most repeated', meter.groups, (group) => ({
      source: group.source,
      repeats: group.repeats,
      redundant: group.redundant_characters,
      turns: [...new Set([group.first_turn, group.last_turn])].join('-'),
      seq: group.seq,
      session: group.session_id,
    })),
  ].join('');
}

export function retries(paths: string[], flags: MeterFlags & { minFailures?: number }): Promise<void> {
  return withAnalysisData(paths, flags, async ({ database }, options) => {
    const query = await retryLoopsQuery(database, { ...options, minFailures: flags.minFailures });
    const loops = (await database.rows<RowOf<'retry_loops'>>(query, options)).map(({ tool_input, ...loop }) => ({
      ...loop,
      input_sha256: createHash('sha256')
        .update(tool_input ?? '')
        .digest('hex'),
    }));
    const failures = loops.reduce((sum, loop) => sum + (loop.n_failures ?? 0), 0);
    const unresolved = loops.filter((loop) => !loop.is_resolved).length;
    await printResult(
      loops,
      flags,
      () =>
        facts({
          Loops: `${grouped(loops.length)}, with ${counted(failures, 'failed call')}`,
          Unresolved: grouped(unresolved),
        }) +
        section(
          'Longest',
          loops,
          (loop) => ({
            tool: loop.tool_name,
            failures: loop.n_failures,
            between: loop.n_calls_between,
            resolved: loop.is_resolved,
            seq: loop.seq,
            session: loop.session_id,
          }),
          topOf(flags),
        ),
    );
  });
}

export function latency(paths: string[], flags: MeterFlags): Promise<void> {
  return withAnalysisData(paths, flags, async ({ database }, options) => {
    const tools = await database.rows<RowOf<'tool_latency'>>(toolLatencyQuery(options), options);
    const sum = (column: 'n_timed' | 'total_ms') => tools.reduce((total, tool) => total + (tool[column] ?? 0), 0);
    const time = (ms: number | null) => duration(ms ?? 0);
    await printResult(
      tools,
      flags,
      () =>
        facts({ Timed: `${counted(sum('n_timed'), 'call')}, which took ${time(sum('total_ms'))}` }) +
        section(
          'By tool',
          tools,
          (tool) => ({
            tool: tool.tool_name,
            calls: tool.n_timed,
            median: time(tool.median_ms),
            p95: time(tool.p95_ms),
            longest: time(tool.max_ms),
            total: time(tool.total_ms),
          }),
          topOf(flags),
        ),
    );
  });
}
