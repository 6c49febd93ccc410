import { useEffect } from "preact/hooks";
import { EventPanel } from "../event/EventPanel";
import { ScopeBar } from "../scope/ScopeBar";
import { ownOf, type Screen, scopeOf } from "../screens/screen";
import { go, here } from "../state/route";
import { type Snapshot, SnapshotContext, takeSnapshot, unpinned } from "../state/snapshot";
import { useKeys } from "../state/useListener";
import { type Load, useLoad } from "../state/useLoad";
import { stepRow } from "../ui/rows";
import { Empty, Loaded } from "../ui/states";

/** Takes the snapshot that a screen reads from, and puts the scope bar and the event panel around it. */
export function ScreenFrame({ screen, query }: { screen: Screen; query: URLSearchParams }) {
  const asked = scopeOf(screen, query);
  const refresh = () => (asked.has("as_of") ? go(here(unpinned)) : snapshot.retry());
  const snapshot: Load<Snapshot> = useLoad(asked.toString(), (signal) => takeSnapshot(asked, refresh, signal));
  const subject = screen.subject && query.get(screen.subject);
  const event = query.get("event");

  useKeys({ r: refresh, j: () => stepRow(1), k: () => stepRow(-1) });
  useEffect(() => {
    document.title = `${subject ?? screen.title} · auditapi`;
  }, [subject, screen]);

  if (subject === null) return <Empty title={`This link has no ${screen.subject}`} />;
  return (
    <SnapshotContext.Provider value={snapshot.value}>
      <main>
        <header>
          <h1 class={subject ? undefined : "unseen"}>
            <small>{screen.title}</small> {subject}
          </h1>
          <ScopeBar screen={screen} asked={asked} snapshot={snapshot.value} refresh={refresh} />
        </header>
        <Loaded from={snapshot} lines={8}>
          {({ scope }) => <screen.Body key={scope.toString()} own={ownOf(screen, query)} />}
        </Loaded>
      </main>
      {event && snapshot.value && <EventPanel key={event} id={event} />}
    </SnapshotContext.Provider>
  );
}
