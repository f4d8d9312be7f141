/** `invalid` is the caller's mistake (exit code 2, HTTP 400); the rest describe the world. */
export type ErrorCode = 'invalid' | 'not_found' | 'conflict' | 'unavailable' | 'failed';

/** An error whose message is complete: it is shown to people as it stands, with no stack. */
export class DagtideError extends Error {
  override readonly name = 'DagtideError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Goes by name, because jest and the workflow sandbox each hold a copy of the class. */
export function isDagtideError(error: unknown, code?: ErrorCode): error is DagtideError {
  const candidate = error as Partial<DagtideError> | null | undefined;
  return candidate?.name === 'DagtideError' && (code === undefined || candidate.code === code);
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? message : String(error);
}
