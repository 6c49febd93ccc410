import { sessionState } from "../state/session";
import { useRedraw } from "../state/useListener";
import { Loading } from "../ui/states";
import { Header } from "./Header";
import { SignIn } from "./SignIn";
import { Workspace } from "./Workspace";

export function App() {
  useRedraw("session");
  const { session, checking } = sessionState();
  if (session) return <Workspace Header={Header} />;
  return checking ? <Loading lines={8} /> : <SignIn />;
}
