// Adds up jest's JSON reports. A test file that could not run counts as one failure.
import { readFileSync } from 'node:fs';

const reports = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, 'utf8')));
/** @type {(field: string) => number} */
const total = (field) => reports.reduce((sum, report) => sum + report[field], 0);

const skipped = total('numPendingTests') > 0 ? `, ${total('numPendingTests')} skipped` : '';
console.log(
  `${total('numPassedTests')} passed, ${total('numFailedTests') + total('numRuntimeErrorTestSuites')} failed${skipped}`,
);
