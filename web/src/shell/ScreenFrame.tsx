import { RequestError } from "auditapi";
import { useEffect, useState } from "preact/hooks";
import { EventPanel } from "../event/EventPanel";
import { ScopeBar } from "../scope/ScopeBar";
import { type Fault, Search } from "../scope/Search";
import { and } from "../scope/terms";
import { ownOf, type Screen, scopeOf } from "../screens/screen";
import { type Exportable, ExportableContext } from "../state/exportable";
import { currentPlace } from "../state/place";
import { go, here, href } from "../state/route";
import { atHead, type Snapshot, SnapshotContext, takeSnapshot } from "../state/snapshot";
import { useKeys } from "../state/useListener";
import { useLoad } from "../state/useLoad";
import { useTail } from "../state/useTail";
import { stepRow } from "../ui/rows";
import { Empty, Loaded, Unjudged } from "../ui/states";
import { Text } from "../ui/Text";

interface Props {
  screen: Screen;
  query: URLSearchParams;
}

/** Shows a screen, unless its address names no subject or several: their events would pass for those of one. */
export function ScreenFrame({ screen, query }: Props) {
  const subjects = new Set(screen.subject ? query.getAll(screen.subject) : [screen.title]);
  useEffect(() => {
    document.title = `${[...subjects].join(", ") || screen.title} · auditapi`;
  });
  if (subjects.size === 1) return <Frame screen={screen} query={query} />;
  return (
    <main>
      <Empty title={`This screen is about one ${screen.subject}, and the address has ${subjects.size || "none"}`}>
        <a href={href("/events", scopeOf(screen, query))}>List the events in its scope</a>
      </Empty>
    </main>
  );
}

/** Takes the snapshot that a screen reads from, and puts the scope bar and the event panel around it. */
function Frame({ screen, query }: Props) {
  const asked = scopeOf(screen, query);
  const own = ownOf(screen, query);
  const { taken, snapshot, refresh } = useScreenSnapshot(screen, asked, own.live?.[0] === "true");
  const [exportable, offer] = useState<Exportable>();
  const subject = screen.subject && query.get(screen.subject);
  const event = query.get("event");
  const fault = !screen.unscoped && isFault(taken.error) ? taken.error : undefined;
  useKeys({ r: refresh, j: () => stepRow(1), k: () => stepRow(-1) });

  return (
    <SnapshotContext.Provider value={snapshot}>
      <main>
        <header>
          <h1 class={subject ? undefined : "unseen"}>
            <small>{screen.title}</small> <Text>{subject}</Text>
          </h1>
          <ScopeBar screen={screen} asked={asked} snapshot={snapshot} exportable={exportable} refresh={refresh} />
        </header>
        {!screen.unscoped && <Search asked={asked} fault={fault} />}
        {snapshot?.purged && !screen.eventless && (
          <p class="notice" role="note">
            A purge may have removed events from this scope. Every figure and list here is of what is retained.
          </p>
        )}
        <Unjudged answer={snapshot} />
        <ExportableContext.Provider value={offer}>
          {!fault && (
            <Loaded from={taken} lines={8}>
              {({ scope }) => <screen.Body key={scope.toString()} own={own} />}
            </Loaded>
          )}
        </ExportableContext.Provider>
      </main>
      {event && snapshot && <EventPanel key={event} id={event} />}
    </SnapshotContext.Provider>
  );
}

const isFault = (error?: Error): error is Error & Fault =>
  error instanceof RequestError && error.position !== undefined;

/** The snapshot of a scope: the one that this entry of the history had, or a new one, and then wherever Live takes it. */
function useScreenSnapshot(screen: Screen, asked: URLSearchParams, live: boolean) {
  const key = asked.toString();
  const taken = useLoad(key, async (signal) => {
    const { shown } = currentPlace();
    return shown?.asked === key ? shown.moment : takeSnapshot(asked, signal);
  });
  function refresh() {
    currentPlace().shown = undefined;
    if (asked.has("as_of")) go(here(atHead));
    else taken.retry();
  }

  const tail = useTail(taken.value?.scope, live, refresh);
  const moment = taken.value && tail && { ...taken.value, scope: tail.reached };
  currentPlace().shown = moment ? { asked: key, moment } : taken.error ? undefined : currentPlace().shown;
  const snapshot: Snapshot | undefined = moment && {
    ...moment,
    tail: live ? tail : undefined,
    link: (path, changes) => href(path, moment.scope, changes),
    narrow: (filter) =>
      screen.unscoped ? href("/events", asked, and(asked, filter)) : here({ ...and(asked, filter), event: null }),
  };
  return { taken, snapshot, refresh };
}
