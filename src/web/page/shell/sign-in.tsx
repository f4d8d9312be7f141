import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useTitle } from '../data/location.js';
import { needsToken, post } from '../data/request.js';
import { Field, Input } from '../ui/fields.js';
import { ErrorNotice } from '../ui/notice.js';
import { Logo } from './logo.js';

export function SignIn(): VNode {
  const [token, setToken] = useState('');
  const [error, setError] = useState<Error>();
  useTitle('Sign in');
  const signIn = (event: Event): void => {
    event.preventDefault();
    post('/api/session', { token }).then(() => needsToken.set(false), setError);
  };
  return (
    <main class="sign-in">
      <form class="card" onSubmit={signIn}>
        <Logo />
        <Field label="Token" hint="The server was given it in DAGTIDE_WEB_TOKEN or with --token.">
          <Input type="password" autocomplete="current-password" required autofocus value={token} onEdit={setToken} />
        </Field>
        <ErrorNotice error={error} />
        <button class="button primary">Sign in</button>
      </form>
    </main>
  );
}
