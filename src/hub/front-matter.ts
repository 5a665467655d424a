// A dataset card, and the YAML at its top.
export const CARD = 'README.md';

export function splitCard(card: string): { yaml: string; text: string } {
  const [front = '', yaml = ''] = /^\s*---[ \t]*\r?\n(.*?\n)??---[ \t]*(?:\r?\n|$)/s.exec(card) ?? [];
  return { yaml, text: card.slice(front.length) };
}
