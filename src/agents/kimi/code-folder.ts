import { posix } from 'node:path';
import type { Source } from '../../decode/legacy.js';
import { type ChildLink, type SessionInfo, uuidInFileName } from '../../decode/session-info.js';
import { obj, str, time } from '../../decode/values.js';

const MAIN = 'main';
/** The desktop program runs jobs of its own, such as making a title, as sessions in folders with these names. */
const INTERNAL_JOB = /^(?:ctitle|sklsum|dvlt)-/;

/** What the place of a wire file, `<session>/agents/<agent id>/`, and that session's `state.json` say of it. */
export class CodeFolder {
  readonly info: Partial<SessionInfo>;
  /** Records up to this time are copies from the session that this one was forked from. */
  readonly copiedUntil: number | null = null;
  /** Messages that stand before the first turn come from a Kimi CLI session, or from the agent that started this one. */
  readonly startsWithCopies: boolean;
  readonly isInternalJob: boolean;
  private readonly sessionId: string | null;

  /** `source` is null for all but the first log in a file, since its place can describe only one. */
  constructor(
    private readonly source: Source | null,
    loggedAgentId: string | null,
  ) {
    const [, folder, above, sessionFolder = null] = source?.name.split('/').reverse() ?? [];
    const agentId = loggedAgentId ?? (above === 'agents' ? folder : null) ?? MAIN;
    // A file that was named as the input has no folders in its name.
    const isInPlace = above === 'agents' || (above === undefined && source?.list('../../agents').includes(agentId));
    const state = obj(isInPlace ? source?.sidecar('../../state.json')[0] : null);
    const forkedFrom = str(state.forkedFrom);
    const importedFrom = str(obj(state.custom).kimi_cli_session_id);
    const createdAt = time(state.createdAt);
    const cwd = str(state.cwd) ?? str(state.workDir);

    this.sessionId = isInPlace ? (str(state.id) ?? sessionFolder) : source && uuidInFileName(source.name);
    this.isInternalJob = INTERNAL_JOB.test(this.sessionId ?? '');
    this.startsWithCopies = agentId !== MAIN || importedFrom !== null;
    if (agentId === MAIN) {
      this.copiedUntil = forkedFrom ? createdAt : null;
      this.info = {
        log_id: this.sessionId,
        title: str(state.title),
        cwd,
        created_at: createdAt,
        parent_id: forkedFrom ?? importedFrom,
        relation: forkedFrom ? 'fork' : importedFrom ? 'continuation' : null,
      };
    } else {
      this.info = {
        id: this.idOf(agentId),
        log_id: agentId,
        cwd,
        // A fork takes copies of the sub-agents' files along. Its own date makes them younger than the originals.
        created_at: createdAt,
        parent_id: this.idOf(str(obj(obj(state.agents)[agentId]).parentAgentId) ?? MAIN),
        root_id: forkedFrom ? null : this.sessionId,
        relation: 'subagent',
      };
    }
  }

  linkTo(agentId: string, seq: number | null): ChildLink {
    const file = this.source && posix.join(this.source.name, '../..', agentId, 'wire.jsonl');
    return { id: this.idOf(agentId), file, relation: 'subagent', seq };
  }

  private idOf(agentId: string): string | null {
    return this.sessionId && (agentId === MAIN ? this.sessionId : `${this.sessionId}/${agentId}`);
  }
}
