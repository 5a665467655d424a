// Test files share a process, so each starts by undoing what the last one may have left.
import { inject, vi } from 'vitest';
import { leaveHome } from './environment';

vi.restoreAllMocks();
vi.unstubAllEnvs();
leaveHome(inject('root'));
