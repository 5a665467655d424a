import type { EventFields } from '../../decode/event.js';
import { detailsOf, int, obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

/** Response headers name the account's organization, and say nothing of the error. */
const HEADERS = new Set(['headers']);

/** The words of a retried request's failure. Older releases log only the HTTP response, with the API's body inside. */
export function describeError(record: JsonObject): EventFields {
  const error = obj(record.error);
  const body = obj(error.error);
  const reason = str(obj(body.error).message) ?? str(body.message);
  const content_text =
    str(error.formatted) ??
    str(error.message) ??
    str(record.error) ??
    str([int(error.status), reason].filter(Boolean).join(' '));
  return { content_text, details: content_text ? null : detailsOf(error, HEADERS) };
}
