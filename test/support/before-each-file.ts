// Test files share a process, so each starts by undoing what the last one may have left.
import { inject, vi } from 'vitest';
import { leaveHome } from './environment';

// The log writers count their ids and days. The build is loaded by Node, and stays.
vi.resetModules();
vi.restoreAllMocks();
vi.unstubAllEnvs();
leaveHome(inject('root'));
