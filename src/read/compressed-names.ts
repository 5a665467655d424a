// Content decides how a file is read. A name only matters where one file looks for another.

/** What compressors add to a name. Those that cannot be read are here too, so that such a sidecar is reported. */
export const COMPRESSED_ENDINGS = ['.gz', '.zst', '.zstd', '.xz', '.bz2', '.lz4'];

/** The name that a file had before it was compressed. */
export function plainName(name: string): string {
  const ending = COMPRESSED_ENDINGS.find((ending) => name.endsWith(ending));
  return ending ? name.slice(0, -ending.length) : name;
}
