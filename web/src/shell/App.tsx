import { sessionState } from "../state/session";
import { useRedraw } from "../state/useListener";
import { Account } from "./Account";
import { SignIn } from "./SignIn";
import { Workspace } from "./Workspace";

export function App() {
  useRedraw("session");
  const { session, checking } = sessionState();
  if (session) return <Workspace account={<Account />} />;
  return checking ? <div class="loading" role="status" aria-label="Loading" style={{ "--lines": 8 }} /> : <SignIn />;
}
