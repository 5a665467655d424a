import type { Conversation } from '../../decode/conversation.js';
import type { EventFields } from '../../decode/event.js';
import { hasMedia } from '../../decode/media.js';
import type { Session } from '../../decode/session.js';
import { toolSchemas } from '../../decode/tool-schemas.js';
import { totalTokens } from '../../decode/usage.js';
import {
  contentOf,
  detailsOf,
  eachObject,
  int,
  joinText,
  list,
  obj,
  objects,
  someObject,
  str,
  toJson,
} from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { withCallsJoined } from './call-steps.js';
import { declaredTotal, leavesOutReasoning, stepUsage } from './metrics.js';
import { verdictOf } from './outcome.js';

/** What agents send in the person's name. Converters pass it on as the user's. */
const INJECTED =
  /^(?:<(environment_context|user_instructions|system-reminder|task-notification|local-command-\w+|turn_aborted|subagent_notification|skill|session_context|hook_context)>|# AGENTS\.md instructions)/;
/** Tools with which a benchmark agent says that it is done. */
const FINISHING_TOOLS = new Set<unknown>(['finish', 'mark_task_complete', 'complete_task', 'submit']);

/** Converters stash the native record here, output and all. */
const SECOND_COPIES = new Set(['tool_result_metadata', 'metadata', 'raw_tool_result']);

/** Decodes the steps of one trajectory. */
export class Steps {
  /** Pointers to sub-agents, each with the event that holds it. */
  readonly references: { ref: JsonObject; seq: number }[] = [];
  private readonly session: Session;
  private readonly agent: JsonObject;
  private readonly addReasoning: boolean;
  private readonly line: number | null;

  constructor(
    private readonly trajectory: JsonObject,
    private readonly chat: Conversation,
  ) {
    this.session = chat.session;
    this.agent = obj(trajectory.agent);
    this.addReasoning = someObject(trajectory.steps, (step) => !obj(step.extra).usage_only && leavesOutReasoning(step));
    // Where a step starts inside an indented document is not known.
    this.line = chat.file.line === chat.file.lastLine ? chat.file.line : null;
  }

  decode(): void {
    const { session, trajectory } = this;
    const { file } = this.chat;
    const tools = objects(this.agent.tool_definitions).map((tool) => (isObject(tool.function) ? tool.function : tool));
    let isFirst = true;
    let hasMetrics = false;
    session.stamp = { source_line: this.line };
    file.attempt(file.line, () => session.setTools(toolSchemas(tools)));
    const isFromClaudeCode = /claude/i.test(str(this.agent.name) ?? '');
    for (const step of (isFromClaudeCode ? withCallsJoined : eachObject)(trajectory.steps)) {
      file.attempt(file.line, () => this.addStep(step, isFirst));
      isFirst = false;
      hasMetrics ||= isObject(step.metrics);
    }
    // `final_metrics` may include sub-agents and earlier segments, so it serves only when there is nothing else.
    if (hasMetrics) return;
    file.attempt(file.line, () => {
      const total = declaredTotal(obj(trajectory.final_metrics));
      session.stamp = { source_line: this.line, timestamp: session.stamp.timestamp ?? null };
      if (total) session.add('usage', { subtype: 'remainder', model: str(this.agent.model_name), ...total });
    });
  }

  private addStep(step: JsonObject, isFirst: boolean): void {
    const { session } = this;
    const usage = stepUsage(obj(step.metrics), this.addReasoning);
    const model = str(step.model_name) ?? str(this.agent.model_name);
    const content = contentOf(step.message);
    const results = objects(obj(step.observation).results);
    const id = str(step.step_id) ?? int(step.step_id)?.toString();
    this.chat.at({ line: this.line, timestamp: step.timestamp, id });
    session.stamp.is_inherited = step.is_copied_context === true;

    // ATIF has no place for the usage of a request that gave no message, so our export writes an empty step for it.
    const spentOn = str(obj(step.extra).usage_only);
    if (spentOn && usage) {
      session.add('usage', { subtype: spentOn, model, ...usage });
      return;
    }
    const author = obj(step.extra).written_by;
    if (step.source === 'user' && (author === 'human' || author === 'agent')) {
      session.add('user_message', { subtype: 'user', author, ...content });
      return;
    }
    if (step.source === 'agent') {
      this.addResponse(step, results, { model, ...content, ...usage });
      return;
    }
    if (step.source === 'user') {
      // Some converters leave an empty step where the native log had tool results.
      if (content.content_text || hasMedia(content)) this.addPrompt(step);
      for (const result of results) this.addResult(step, result, null);
    } else if (step.source === 'system') this.addSystemStep(step, results, usage !== null, isFirst);
    else session.addUnknown(step, str(step.source));
    if (totalTokens(usage)) session.add('usage', { subtype: str(step.source), model, ...usage });
  }

  private addPrompt(step: JsonObject): void {
    const content = contentOf(step.message);
    const match = INJECTED.exec(content.content_text ?? '');
    // Harbor folds Claude Code's sub-agents into their parent's steps.
    // Only its file's name shows that Terminus, and no person, is asking for a summary.
    const isHarness = step.is_copied_context !== true && /\.summarization-\d+-[^/]*$/.test(this.chat.file.name);
    const author = isHarness || obj(step.extra).is_sidechain === true ? 'agent' : null;
    if (match) this.session.add('context', { subtype: match[1] ?? 'user_instructions', ...content });
    else this.session.add('user_message', { subtype: 'user', author, ...content });
  }

  private addResponse(step: JsonObject, results: JsonObject[], columns: EventFields): void {
    const calls = objects(step.tool_calls).map((call) => ({
      id: str(call.tool_call_id),
      name: call.function_name,
      input: call.arguments,
    }));
    this.chat.response(
      { thinking: step.reasoning_content, calls },
      {
        subtype: 'agent',
        stop_reason: calls.length ? 'tool_use' : results.length ? null : 'end',
        ...columns,
        // The harness wrote this step, so no model and no count is missing.
        ...(step.llm_call_count === 0 && { model: null, usage_is_partial: columns.usage_is_partial ?? false }),
      },
    );
    const ids = calls.map(({ id }) => id);
    // Results without an id answer the last calls, in order: one screen of output follows a whole batch of keystrokes.
    const named = new Set(results.map((result) => str(result.source_call_id)));
    const unnamed = results.filter((result) => !str(result.source_call_id));
    const open = ids.filter((id) => id === null || !named.has(id)).slice(-unnamed.length);
    for (const result of results) this.addResult(step, result, str(result.source_call_id) ?? open.shift() ?? null);
    this.session.info.ending = calls.some(({ name }) => FINISHING_TOOLS.has(name)) ? 'completed' : null;
  }

  private addResult(step: JsonObject, result: JsonObject, tool_call_id: string | null): void {
    const content = contentOf(isObject(result.content) ? toJson(result.content) : result.content);
    const call = this.session.pendingCall(tool_call_id);
    const event = this.session.addResult({
      tool_call_id,
      // An agent that parses its commands out of plain text sends their output back as the user.
      role: call || tool_call_id ? 'tool' : 'user',
      ...verdictOf(step, result, content.content_text ?? '', call?.tool_kind === 'shell'),
      details: detailsOf(result.extra, SECOND_COPIES),
      ...content,
    });
    this.noteReferences([result], event.cause_seq ?? event.seq);
  }

  private addSystemStep(step: JsonObject, results: JsonObject[], hasUsage: boolean, isFirst: boolean): void {
    const { session } = this;
    const message = contentOf(step.message).content_text;
    const management = obj(obj(step.extra).context_management);
    const observed = results.reduce<string | null>(
      (text, result) => joinText(text, contentOf(result.content).content_text),
      null,
    );
    // Older Terminus 2 files show a compaction only by pointing at the agents that wrote the summary.
    const summarized = results.some((result) =>
      objects(result.subagent_trajectory_ref).some((ref) => /summarization/.test(`${str(ref.trajectory_path)}`)),
    );
    const replaces = management.boundary === 'replace' || summarized ? session.conversation() : null;
    if (management.type === 'compaction' || summarized) {
      const role = observed ? 'user' : null;
      session.add('compaction', { subtype: 'system', role, replaces, content_text: observed ?? message });
    } else if (hasUsage && !observed) {
      // VT Code reports a turn's usage on a system step whose message the model never saw.
      return;
    } else if (!observed && isFirst) {
      session.setSystemPrompt(message);
    } else {
      const subtype = str(management.type) ?? 'system';
      session.add('context', { subtype, role: 'system', replaces, content_text: joinText(message, observed) });
    }
    if (session.head !== null) this.noteReferences(results, session.head);
  }

  private noteReferences(results: JsonObject[], seq: number): void {
    for (const result of results) {
      for (const ref of list(result.subagent_trajectory_ref)) this.references.push({ ref: obj(ref), seq });
    }
  }
}
