// Python writes NaN, Infinity and -Infinity, which JSON does not have. Each is read as null.

/** Rewrites JSON text, whole or in consecutive pieces. Strings are left as they are. */
export class NonFiniteAsNull {
  private inString = false;
  private heldBack = '';

  /** The end of a piece waits for the next if it may be the start of a word or of an escape. */
  rewrite(piece: string): string {
    const text = this.heldBack + piece;
    this.heldBack = '';
    return text.replace(/\\.|"|NaN|-?Infinity|\\$|(?:-|-?I[a-z]{0,6}|Na?)$/gs, (token) => {
      if (token === '"') this.inString = !this.inString;
      else if (token === '\\') this.heldBack = token;
      else if (this.inString || token.startsWith('\\')) return token;
      else if (token === 'NaN' || token.endsWith('Infinity')) return 'null';
      else this.heldBack = token;
      return this.heldBack ? '' : token;
    });
  }
}
