import { render } from "preact";
import { Brand } from "../ui/Brand";
import { nextAddress } from "./flow";

/** A provider's refusal has the members of OAuth's error response. */
type Refusal = Error & { error?: string; error_description?: string };

function Refused({ refusal: { message, error, error_description } }: { refusal: Refusal }) {
  return (
    <main class="sign-in">
      <form class="panel">
        <h1>
          <Brand />
        </h1>
        <p class="failure" role="alert">
          Not signed in: {error_description ?? error ?? message}.
        </p>
        <a href="./">Start again</a>
      </form>
    </main>
  );
}

nextAddress().then(
  (address) => location.replace(address),
  (refusal) => render(<Refused refusal={refusal} />, document.body),
);
