import { join } from 'node:path';
import { defineAgent, defineFormat } from '../../decode/agent.js';
import { messageStream } from '../../decode/chat/message-stream.js';
import { usageOf } from '../../decode/usage.js';
import { count } from '../../decode/values.js';
import { chatLog } from './log.js';
import { statusInText } from './results.js';

const stream = defineFormat({
  label: 'Qwen Code stream',
  format: 'qwen-code-stream',
  origin: 'stream',
  records: ['api_error'],
  detect: (record) => record.type === 'system' && 'qwen_code_version' in record,
  open: messageStream({
    versionKey: 'qwen_code_version',
    // The names are Anthropic's, but the input includes the cache.
    usageOf: (usage) =>
      usageOf({
        prompt: count(usage, 'input_tokens'),
        cacheRead: count(usage, 'cache_read_input_tokens'),
        output: count(usage, 'output_tokens'),
      }),
    statusOf: statusInText,
  }),
});

export const qwenCode = defineAgent({
  agent: 'qwen-code',
  label: 'Qwen Code',
  locations: ({ setting, home }) =>
    ['chats', 'subagents'].map((folder) =>
      join(setting('QWEN_RUNTIME_DIR') ?? setting('QWEN_HOME') ?? join(home, '.qwen'), 'projects/*', folder),
    ),
  sidecars: [/\.meta\.json$/],
  formats: [chatLog, stream],
});
