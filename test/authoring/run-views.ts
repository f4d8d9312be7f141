export const mapValues = (record: object, pick: (value: any) => unknown) =>
  Object.fromEntries(Object.entries(record).map(([id, value]) => [id, pick(value)]));

export const resultsOf = (run) => mapValues(run.xcoms, (xcoms) => xcoms.return_value);

export const errorsOf = (run) => mapValues(run.tasks, (task) => task.error);

export const holding = (text: string) => expect.stringContaining(text);
