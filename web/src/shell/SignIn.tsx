import { lastRefusal, signIn } from "../state/session";
import { Brand } from "../ui/Brand";
import { fieldText, focus, submitted } from "../ui/forms";

export function SignIn() {
  const refusal = lastRefusal();
  return (
    <main class="sign-in">
      <form class="panel" onSubmit={submitted((form) => signIn(fieldText(form, "key")))}>
        <h1>
          <Brand />
        </h1>
        <label>
          API key
          <input ref={focus} name="key" type="password" autocomplete="off" required />
        </label>
        {refusal && (
          <p class="failure" role="alert">
            Not signed in: {refusal}.
          </p>
        )}
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="muted">
          Make one with <code>auditapi keys create --tenant NAME --can read</code>. The page forgets it when its last
          tab closes.
        </p>
        <a href="docs">API reference</a>
      </form>
    </main>
  );
}
