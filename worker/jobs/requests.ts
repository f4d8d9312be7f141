import { DagtideError } from '../../src/spec/errors.js';
import type { Ask, RequestName, Requests } from '../../src/spec/runner-messages.js';

export type Handlers = {
  [Name in RequestName]?: (argument: Requests[Name][0]) => Promise<Requests[Name][1]>;
};

export function serveWith(handlers: Handlers): Ask {
  return async (name, argument) => {
    const handler = handlers[name];
    if (!handler) throw new DagtideError('invalid', `${name} is only possible inside a running task.`);
    return handler(argument);
  };
}
