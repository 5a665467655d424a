// What a message holds besides text. It is counted, and its bytes are not stored.

export interface Media {
  n_images: number | null;
  n_attachments: number | null;
}

const BLOCK_TYPES = {
  n_images: 'image input_image image_url',
  n_attachments: 'document file input_file resource audio input_audio audio_url video input_video video_url',
};

/** The column that counts a block of each type. */
export const MEDIA_COLUMNS = new Map<unknown, keyof Media>(
  Object.entries(BLOCK_TYPES).flatMap(([column, types]) =>
    types.split(' ').map((type) => [type, column as keyof Media] as const),
  ),
);

export const NO_MEDIA: Readonly<Media> = { n_images: null, n_attachments: null };

export const hasMedia = ({ n_images, n_attachments }: Partial<Media>) => Boolean(n_images || n_attachments);

export function mediaOf({ n_images = null, n_attachments = null }: Partial<Media>): Media {
  return { n_images, n_attachments };
}

export function addMedia(sum: Media, { n_images, n_attachments }: Media): void {
  if (n_images) sum.n_images = (sum.n_images ?? 0) + n_images;
  if (n_attachments) sum.n_attachments = (sum.n_attachments ?? 0) + n_attachments;
}

/** Counts files by their media types, such as `image/png`. */
export function mediaOfTypes(types: readonly unknown[]): Media {
  const images = types.filter((type) => typeof type === 'string' && type.startsWith('image/')).length;
  return { n_images: images || null, n_attachments: types.length - images || null };
}
