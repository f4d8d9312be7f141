import { task } from 'dagtide';

// The one error that the test expects, to show that the compiler looked at these files.
task('double', (n: number) => n * 2)('two');
