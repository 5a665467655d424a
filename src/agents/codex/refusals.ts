/** What Codex wraps around the reason why a tool did not run. A process that could not start is wrapped the same. */
const WRAPPING =
  /^(?:Error: )?(?:(?:\w+ failed(?: for `[\s\S]*?`)?|execution error|tool call error): )?(?:\w+ \{ message: "|\w+\((?=Rejected))?(?:Rejected\(\\*")?/;

const REASONS = new RegExp(
  `^(?:${[
    String.raw`(?:[\w ]{1,40} )?rejected by (?:the )?(?:user|configuration|policy)`,
    String.raw`patch rejected: [^\n]*(?:rejected by user|read-only sandbox)`,
    'user (?:rejected|cancelled|denied|declined) ',
    '`[\\s\\S]*?` rejected: ',
    'blocked by policy',
    'approval required (?:by policy|for )',
    String.raw`approval policy is [^\n;]+; reject`,
    'This action was rejected due to unacceptable risk',
    String.raw`(?:Command|Tool call) blocked by \w+ hook`,
    String.raw`Network access to \S+ was blocked`,
    'MCP tool call (?:blocked by|requires approval)',
  ].join('|')})`,
);

/** Whether a message says that a person or a policy refused the call. One that only quotes such words does not. */
export function isRefusal(message: string): boolean {
  return REASONS.test(message.replace(WRAPPING, ''));
}
