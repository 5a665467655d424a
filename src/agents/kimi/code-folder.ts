import { posix } from 'node:path';
import type { Header } from '../../decode/header.js';
import type { LogFile } from '../../decode/log-file.js';
import { type ChildLink, uuidInFileName } from '../../decode/session-info.js';
import { obj, str, time } from '../../decode/values.js';

const MAIN = 'main';
/** The desktop program runs jobs of its own, such as making a title, as sessions in folders with these names. */
const INTERNAL_JOB = /^(?:ctitle|sklsum|dvlt)-/;

/** What the place of a wire file, `<session>/agents/<agent id>/`, and that session's `state.json` say of it. */
export class CodeFolder {
  readonly header: Header;
  /** A fork takes copies of the sub-agents' files along. Its own date makes them younger than the originals. */
  readonly createdAt: number | null;
  /** Records up to this time are copies from the session that this one was forked from. */
  readonly copiedUntil: number | null = null;
  /** Messages that stand before the first turn come from a Kimi CLI session, or from the agent that started this one. */
  readonly startsWithCopies: boolean;
  readonly isInternalJob: boolean;
  private readonly sessionId: string | null;

  /** `file` is null for all but the first log in a file, since its place can describe only one. */
  constructor(
    private readonly file: LogFile | null,
    loggedAgentId: string | null,
  ) {
    const [, folder, above, sessionFolder = null] = file?.name.split('/').reverse() ?? [];
    const agentId = loggedAgentId ?? (above === 'agents' ? folder : null) ?? MAIN;
    // A file that was named as the input has no folders in its name.
    const isInPlace =
      above === 'agents' || (above === undefined && file?.beside.list('../../agents').includes(agentId));
    const state = obj(isInPlace ? file?.beside.sidecar('../../state.json')[0] : null);
    const forkedFrom = str(state.forkedFrom);
    const importedFrom = str(obj(state.custom).kimi_cli_session_id);
    const cwd = str(state.cwd) ?? str(state.workDir);

    this.createdAt = time(state.createdAt);
    this.sessionId = isInPlace ? (str(state.id) ?? sessionFolder) : file && uuidInFileName(file.name);
    this.isInternalJob = INTERNAL_JOB.test(this.sessionId ?? '');
    this.startsWithCopies = agentId !== MAIN || importedFrom !== null;
    if (agentId === MAIN) {
      this.copiedUntil = forkedFrom ? this.createdAt : null;
      const relation = forkedFrom ? 'fork' : importedFrom ? 'continuation' : null;
      this.header = { id: this.sessionId, title: state.title, cwd, parentId: forkedFrom ?? importedFrom, relation };
    } else {
      const parentId = this.idOf(str(obj(obj(state.agents)[agentId]).parentAgentId) ?? MAIN);
      const rootId = forkedFrom ? null : this.sessionId;
      this.header = { uniqueId: this.idOf(agentId), id: agentId, cwd, parentId, rootId, relation: 'subagent' };
    }
  }

  linkTo(agentId: string, seq: number | null): ChildLink {
    const path = this.file && posix.join(this.file.name, '../..', agentId, 'wire.jsonl');
    return { id: this.idOf(agentId), file: path, relation: 'subagent', seq };
  }

  private idOf(agentId: string): string | null {
    return this.sessionId && (agentId === MAIN ? this.sessionId : `${this.sessionId}/${agentId}`);
  }
}
