import { bash, dag, operator } from 'dagtide';

export default dag(
  'hello_world',
  {
    description: 'One command, then two functions side by side',
    schedule: '* * * * *',
    tags: ['example'],
    defaultArgs: { startDate: '2026-01-01' },
  },
  () => {
    bash('start', 'echo Starting').before([
      operator('hello', () => console.log('Hello')),
      operator('world', () => console.log('World')),
    ]);
  },
);
