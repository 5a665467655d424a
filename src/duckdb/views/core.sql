-- tracetab's views and macros. In the dataset's folder, run: duckdb -init views.sql (DuckDB 1.4.3 or later)
-- Replays are left out of every view.

CREATE OR REPLACE VIEW sessions AS FROM read_parquet('sessions.parquet');
CREATE OR REPLACE VIEW events AS FROM read_parquet('events.parquet');
CREATE OR REPLACE VIEW content AS FROM read_parquet('content.parquet');
CREATE OR REPLACE VIEW files AS FROM read_parquet('files.parquet');

-- Adds up dollars as decimals, because a sum of doubles changes with the order of its terms.
CREATE OR REPLACE MACRO sum_dollars(amount) AS sum(amount::DECIMAL(18, 10))::DOUBLE;

CREATE OR REPLACE VIEW user_messages AS
SELECT
  e.session_id, e.seq, e.turn, e.timestamp, e.source_line,
  c.content_text AS msg, s.n_turns AS nTurns, answer.model,
  s.agent, s.source_dataset, s.source_file, s.cwd, s.git_repo, s.root_session_id, s.task, s.reward,
  s.n_errors, s.n_tool_calls, s.cost_total
FROM (FROM events WHERE type = 'user_message' AND author = 'human' AND NOT is_replay) e
ASOF LEFT JOIN (SELECT session_id, seq, model FROM events WHERE type = 'assistant_message') answer
  ON answer.session_id = e.session_id AND answer.seq > e.seq
JOIN sessions s ON s.session_id = e.session_id
LEFT JOIN content c ON c.session_id = e.session_id AND c.seq = e.seq;

CREATE OR REPLACE VIEW assistant_messages AS
WITH calls AS (
  SELECT
    session_id, cause_seq AS seq,
    to_json(list({'id': tool_call_id, 'name': tool_name, 'arguments': tool_input::JSON} ORDER BY e.seq)) AS tool_calls
  FROM events e LEFT JOIN content USING (session_id, seq)
  WHERE type = 'tool_call'
  GROUP BY session_id, cause_seq
)
SELECT
  session_id, seq, e.turn, e.timestamp, e.source_line, e.model, e.provider, e.stop_reason, e.is_active,
  c.content_text, c.thinking, coalesce(calls.tool_calls::VARCHAR, '[]') AS tool_calls,
  e.input_tokens, e.cache_read_tokens, e.cache_write_tokens, e.cache_write_1h_tokens,
  e.output_tokens, e.reasoning_tokens, e.usage_is_partial, e.cost,
  s.agent, s.source_dataset, s.source_file, s.cwd, s.git_repo, s.root_session_id, s.task, s.reward
FROM events e
JOIN sessions s USING (session_id)
LEFT JOIN content c USING (session_id, seq)
LEFT JOIN calls USING (session_id, seq)
WHERE e.type = 'assistant_message' AND NOT e.is_replay;

CREATE OR REPLACE VIEW tool_calls AS
SELECT
  e.session_id, e.seq, e.turn, e.timestamp, e.source_line,
  e.model, e.provider, e.tool_call_id, e.tool_name, e.tool_kind, e.is_active, sent.tool_input,
  result.seq AS result_seq, received.content_text AS output,
  result.outcome, result.is_error, result.exit_code, result.duration_ms,
  s.agent, s.source_dataset, s.source_file, s.cwd, s.git_repo, s.root_session_id, s.task, s.reward
FROM events e
JOIN sessions s ON s.session_id = e.session_id
LEFT JOIN (FROM events WHERE type = 'tool_result') result
  ON result.session_id = e.session_id AND result.cause_seq = e.seq
LEFT JOIN content sent ON sent.session_id = e.session_id AND sent.seq = e.seq
LEFT JOIN content received ON received.session_id = result.session_id AND received.seq = result.seq
WHERE e.type = 'tool_call' AND NOT e.is_replay;

CREATE OR REPLACE VIEW flat AS
SELECT
  e.*, c.* EXCLUDE (session_id, seq),
  s.source_dataset, s.source_file, s.cwd, s.git_repo, s.root_session_id, s.task, s.reward
FROM events e
JOIN sessions s ON s.session_id = e.session_id
LEFT JOIN content c ON c.session_id = e.session_id AND c.seq = e.seq
WHERE NOT e.is_replay;

-- Own events, with everything that the three aggregates can be grouped by. Weeks start on Monday.
CREATE OR REPLACE MACRO _dated_events(tz) AS TABLE
SELECT *, date_trunc('week', day)::DATE AS week, date_trunc('month', day)::DATE AS month
FROM (
  SELECT e.*, s.source_dataset, s.cwd, timezone(tz, coalesce(e.timestamp, s.created_at))::DATE AS day
  FROM events e JOIN sessions s USING (session_id)
  WHERE NOT e.is_replay
);

-- Naming the schema keeps a call's result in reach when a query narrows `events` to a period.
CREATE OR REPLACE MACRO _dated_calls(tz) AS TABLE
SELECT e.* REPLACE (result.outcome AS outcome)
FROM _dated_events(tz) e
LEFT JOIN (FROM main.events WHERE type = 'tool_result') result
  ON result.session_id = e.session_id AND result.cause_seq = e.seq
WHERE e.type = 'tool_call';

CREATE OR REPLACE MACRO tool_counts(dims := ['tool_name'], tz := 'UTC') AS TABLE
SELECT *, n_calls / sum(n_calls) OVER () AS share
FROM (
  SELECT
    COLUMNS(dims),
    count(*) AS n_calls,
    count(*) FILTER (outcome = 'error') AS n_errors,
    count(DISTINCT session_id) AS n_sessions
  FROM _dated_calls(tz)
  GROUP BY ALL
)
ORDER BY n_calls DESC, COLUMNS(dims);

CREATE OR REPLACE MACRO token_stats(dims := ['model'], tz := 'UTC') AS TABLE
FROM (
  SELECT
    COLUMNS(dims),
    count(DISTINCT session_id) AS n_sessions,
    count(*) FILTER (type = 'assistant_message') AS n_responses,
    sum(e.input_tokens)::BIGINT AS input_tokens,
    sum(e.cache_read_tokens)::BIGINT AS cache_read_tokens,
    sum(e.cache_write_tokens)::BIGINT AS cache_write_tokens,
    sum(e.cache_write_1h_tokens)::BIGINT AS cache_write_1h_tokens,
    sum(e.output_tokens)::BIGINT AS output_tokens,
    sum(e.reasoning_tokens)::BIGINT AS reasoning_tokens,
    sum(e.cache_read_tokens) / nullif(sum(e.input_tokens + e.cache_read_tokens + e.cache_write_tokens), 0)
      AS cache_hit_rate,
    sum_dollars(e.cost) AS cost,
    count(*) FILTER (
      e.cost IS NULL AND greatest(e.input_tokens, e.cache_read_tokens, e.cache_write_tokens, e.output_tokens) > 0
    ) AS n_unpriced,
    count(*) FILTER (type = 'assistant_message' AND usage_is_partial) AS n_partial_usage
  FROM (FROM _dated_events(tz) WHERE type IN ('assistant_message', 'usage')) e
  GROUP BY ALL
)
ORDER BY cost DESC NULLS LAST, output_tokens DESC NULLS LAST, COLUMNS(dims);

CREATE OR REPLACE MACRO error_rate(dims := ['model'], tz := 'UTC') AS TABLE
SELECT *, n_errors / nullif(n_known, 0) AS error_rate
FROM (
  SELECT
    COLUMNS(dims),
    count(*) AS n_calls,
    count(*) FILTER (outcome IN ('ok', 'error')) AS n_known,
    count(*) FILTER (outcome = 'error') AS n_errors,
    count(*) FILTER (outcome = 'declined') AS n_declined
  FROM _dated_calls(tz)
  GROUP BY ALL
)
ORDER BY n_calls DESC, COLUMNS(dims);

CREATE OR REPLACE VIEW tool_counts AS FROM tool_counts();
CREATE OR REPLACE VIEW token_stats AS FROM token_stats();
CREATE OR REPLACE VIEW error_rate AS FROM error_rate();

CREATE OR REPLACE MACRO _summary() AS TABLE
SELECT
  count(*) AS n_sessions,
  sum(COLUMNS([
    'n_events', 'n_turns', 'n_responses', 'n_tool_calls', 'n_errors', 'n_api_errors', 'n_interruptions', 'n_compactions',
    'input_tokens', 'cache_read_tokens', 'cache_write_tokens', 'cache_write_1h_tokens', 'output_tokens', 'reasoning_tokens'
  ]))::BIGINT,
  sum_dollars(cost_total) AS cost_total,
  sum(COLUMNS(['n_unpriced', 'n_partial_usage']))::BIGINT,
  min(started_at) AS started_at,
  max(ended_at) AS ended_at
FROM sessions;

CREATE OR REPLACE VIEW summary AS FROM _summary();
