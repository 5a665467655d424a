import type { OutputSource } from '../dataset/output.js';

/** The data that this command has opened. Every file that it writes is as private as that data. */
export const origin: OutputSource = { isPrivateTo: async () => false };
