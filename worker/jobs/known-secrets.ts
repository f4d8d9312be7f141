import { parseConnection } from '../../src/store/connection-forms.js';
import { CONNECTION_PREFIX } from '../../src/store/connections.js';
import { Masker } from '../../src/store/masker.js';
import { secretsOfConnection, secretsOfVariable } from '../../src/store/secrets.js';
import { VARIABLE_PREFIX } from '../../src/store/variables.js';

const SECRETS_KEPT = 500;

/**
 * The secrets that this process has handed out, and those in its environment. They are masked for every job, because
 * a reused runner, an XCom or `env` can bring one to a task that never asked for it.
 */
class KnownSecrets {
  private readonly recent = new Set<string>();
  private masker?: Masker;

  add(secret: string): void {
    if (!this.recent.delete(secret)) this.masker = undefined;
    this.recent.add(secret);
    if (this.recent.size > SECRETS_KEPT) this.recent.delete(this.recent.values().next().value!);
  }

  addFromEnvironment(): void {
    for (const [name, value = ''] of Object.entries(process.env)) {
      for (const secret of secretsOfEnvironment(name, value)) this.add(secret);
    }
  }

  mask(text: string): string {
    return (this.masker ??= this.newMasker()).mask(text);
  }

  /** A stream needs a masker of its own. */
  newMasker(): Masker {
    const masker = new Masker();
    for (const secret of this.recent) masker.add(secret);
    return masker;
  }
}

export const knownSecrets = new KnownSecrets();

const OWN_CREDENTIALS = /^(TEMPORAL_API_KEY|DAGTIDE_WEB_TOKEN|AWS_SECRET_ACCESS_KEY|AIRFLOW__SMTP__SMTP_PASSWORD)$/;

function secretsOfEnvironment(name: string, value: string): string[] {
  if (name.startsWith(VARIABLE_PREFIX)) return secretsOfVariable(name.slice(VARIABLE_PREFIX.length), value);
  if (!name.startsWith(CONNECTION_PREFIX)) return OWN_CREDENTIALS.test(name) ? [value] : [];
  try {
    return secretsOfConnection(parseConnection(name, value));
  } catch {
    // Nobody can tell which part of a malformed connection is the password.
    return [value];
  }
}
