import { approval, dag, empty, FailTask, fileSensor, latestOnly, operator, sensor, waitFor, waitUntil } from 'dagtide';

dag('waits', { maxActiveTasks: 1, timezone: 'Asia/Seoul' }, () => {
  waitFor('brief', '300ms');
  waitUntil('past', '2020-01-01');
  waitUntil('moving', () => new Date(Date.now() + 300));
  waitUntil('morning', '06:30');
  sensor('slow', () => false, { pokeInterval: '1h' });
  operator('meanwhile', () => 1);
});

dag('sensors', { defaultArgs: { pokeInterval: '20ms' } }, () => {
  sensor('value', () => ({ isDone: true, xcomValue: { id: 7 } }));
  sensor('backoff', () => false, { pokeInterval: '1h', exponentialBackoff: true, timeout: '300ms' });
  sensor('silent', () => Promise.reject(new Error('flaky service')), { silentFail: true, timeout: '300ms' });
  sensor('soft', () => Promise.reject(new FailTask('gone')), { softFail: true });
});

dag('files', { defaultArgs: { pokeInterval: '100ms' } }, () => {
  fileSensor('beside', 'waiting.ts');
  fileSensor('literal', ({ conf }) => `${conf.folder}/[a].txt`);
  fileSensor('folder', ({ conf }) => `${conf.folder}/sub`);
  fileSensor('pattern', ({ conf }) => `${conf.folder}/**/*.csv`);
});

dag('approvals', { defaultArgs: { retries: 1 } }, () => {
  approval('yes', { subject: ({ runType }) => `Go ahead with this ${runType} run?` }).before(empty('after_yes'));
  approval('no').before(empty('after_no'));
  approval('soft_no', { onReject: 'skip' });
  approval('late', { timeout: '200ms' });
  approval('late_skip', { timeout: '200ms', onTimeout: 'skip' });
  approval('late_yes', { timeout: '200ms', onTimeout: 'approve' });
});

// Yearly, so that no boundary passes while a test runs.
const startDate = `${new Date().getUTCFullYear() - 2}-01-01`;

dag('latest', { schedule: '@yearly', startDate, catchup: true, isPausedUponCreation: false }, () => {
  latestOnly('latest').before(empty('publish'));
});
