import { BASH_OPTIONS, type BashOptions } from './bash-options.js';
import { SENSOR_OPTIONS, type SensorOptions } from './sensor-options.js';
import { TASK_OPTIONS, type TaskOptions } from './task-options.js';

/** Options for every task within. Each task takes those that its kind has. */
export type DefaultArgs = TaskOptions & SensorOptions & BashOptions;

export const DEFAULT_ARGS = { ...TASK_OPTIONS, ...SENSOR_OPTIONS, ...BASH_OPTIONS };
