import { loadProvider } from "../signin/provider";
import { sessionState } from "../state/session";
import { addressedTenant, offeredSessions, openWith } from "../state/tabs";
import { useRedraw } from "../state/useListener";
import { useLoad } from "../state/useLoad";
import { Brand } from "../ui/Brand";
import { fieldText, focus, submitted } from "../ui/forms";
import { Text } from "../ui/Text";

export function SignIn() {
  useRedraw("offer");
  const { refusal, retry } = sessionState();
  const tenant = addressedTenant();
  const issuer = useLoad("", loadProvider).value?.issuer;
  return (
    <main class="sign-in">
      <form class="panel" onSubmit={submitted((form) => openWith(fieldText(form, "key")))}>
        <h1>
          <Brand />
        </h1>
        {tenant && (
          <p>
            This address is of tenant{" "}
            <strong>
              <Text>{tenant}</Text>
            </strong>
            . <a href="./">Open another tenant</a>
          </p>
        )}
        {offeredSessions().map(({ key, caller }) => (
          <button key={key} type="button" class="offer" onClick={() => openWith(key)}>
            <span>
              Continue in {caller.tenant} as <Text>{caller.name}</Text>
            </span>
          </button>
        ))}
        {issuer && (
          <a class="button primary" href={`sign-in${location.search}${location.hash}`}>
            Sign in with {new URL(issuer).host}
          </a>
        )}
        <label>
          API key
          <input ref={focus} name="key" type="password" autocomplete="off" required />
        </label>
        {refusal && (
          <p class="failure" role="alert">
            Not signed in: {refusal}.
          </p>
        )}
        {retry && (
          <button type="button" onClick={retry}>
            Try again
          </button>
        )}
        <button type="submit" class={issuer ? undefined : "primary"}>
          Sign in
        </button>
        <p class="muted">
          Make a key with <code>auditapi keys create --tenant NAME --can read</code>, or open the link that{" "}
          <code>auditapi link</code> prints. The page forgets the key when its last tab closes.
        </p>
        <a href="docs">API reference</a>
      </form>
    </main>
  );
}
