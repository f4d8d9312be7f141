import { dag, onCron, operator } from 'dagtide';

const DAY_MS = 86_400_000;
const body = (): void => void operator('add', () => 1 + 1);

dag('every_second', { schedule: onCron('* * * * * *') }, body);
dag('by_hand', { schedule: null }, body);
// A thousand days.
dag('behind', { schedule: '@daily', startDate: '2020-01-01', endDate: '2022-09-26', catchup: true }, body);

const startDate = new Date(Date.now() + DAY_MS).toISOString().slice(0, 10);
for (let n = 0; n < 1000; n++) dag(`daily_${n}`, { schedule: '@daily', startDate, isPausedUponCreation: false }, body);
