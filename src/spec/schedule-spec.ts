/** When a DAG runs by itself. Instants are ISO 8601 in UTC. */
export interface ScheduleSpec {
  timetable: Timetable;
  /** An IANA zone. */
  timezone: string;
  startDate?: string;
  endDate?: string;
  catchup: boolean;
  isPausedUponCreation: boolean;
  /** Also runs when these assets have new events. */
  assets?: AssetCondition;
  maxConsecutiveFailedDagRuns?: number;
}

export type Timetable =
  | { kind: 'none' }
  | { kind: 'once' }
  | { kind: 'cronDataInterval'; cron: string }
  | { kind: 'cronTrigger'; crons: string[]; intervalMs: number }
  | { kind: 'deltaDataInterval'; everyMs: number }
  | { kind: 'deltaTrigger'; everyMs: number; intervalMs: number }
  | { kind: 'events'; dates: string[]; restrictToEvents?: true };

/** A string is an asset's URI, or its name when it has no URI. */
export type AssetCondition = string | { all: AssetCondition[] } | { any: AssetCondition[] };

export interface AssetEvent {
  /** The same for every delivery of one event. */
  id: string;
  asset: string;
  timestamp: string;
  /** JSON text. */
  extra?: string;
  source?: { dagId: string; runId: string; taskId: string; mapIndex?: number };
}

export interface DataInterval {
  start: string;
  end: string;
}
