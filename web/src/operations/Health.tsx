import { get } from "../api/client";
import type { HealthHistory, HealthPoint } from "../api/types";
import { change } from "../state/route";
import { Select } from "../ui/controls";
import { Panel } from "../ui/Panel";
import { Empty, Loaded } from "../ui/states";
import { HealthChart, type Measure } from "./HealthChart";
import { useAll, usePolled } from "./load";

const ranges = {
  "-1h": "Last hour",
  "-6h": "Last 6 hours",
  "": "Last 24 hours",
  "-7d": "Last 7 days",
  "-30d": "Last 30 days",
  "-365d": "Last year",
};

function measuresOf({ points }: HealthHistory): Measure[] {
  const names = [...new Set(points.flatMap((point) => Object.keys(point.backlogs)))].sort();
  const each = (member: keyof HealthPoint["backlogs"][string]): Measure["lines"] =>
    Object.fromEntries(names.map((name) => [name, (point) => point.backlogs[name]?.[member]]));
  return [
    {
      title: "Rates",
      unit: "events a second",
      fractional: true,
      lines: { ingested: (point) => point.ingested_per_second, delivered: (point) => point.delivered_per_second },
    },
    { title: "Deliveries in trouble", unit: "how many", lines: { stuck: (p) => p.stuck, parked: (p) => p.parked } },
    { title: "Backlogs", unit: "items waiting", lines: each("waiting") },
    { title: "Oldest wait", unit: "seconds", lines: each("oldest_age_seconds") },
  ];
}

/** The history of the tenant's backlogs and rates, or of one remote site's. */
export function Health({ since, site }: { since?: string; site?: string }) {
  const query = change(null, { from: since, site });
  const history = usePolled(query.toString(), (signal) => get("/v1/stats/health", query, signal));
  const sites = useAll("/v1/sites").value ?? [];
  const places = { "": "This tenant", ...Object.fromEntries(sites.map(({ id, name }) => [id, `Site ${name}`])) };
  const aside = (
    <>
      <p class="muted">{history.value && `By ${history.value.interval}. A gap was not measured.`}</p>
      <div class="controls">
        {(sites.length > 0 || site) && <Select name="site" label="Site" options={places} />}
        <Select name="since" label="Range" options={ranges} />
      </div>
    </>
  );
  return (
    <Panel title="Health" aside={aside}>
      <Loaded from={history} lines={8}>
        {(value) =>
          value.points.length === 0 ? (
            <Empty title="Nothing was measured in this range" />
          ) : (
            <div class="health">
              {measuresOf(value).map((measure) => (
                <HealthChart key={measure.title} history={value} measure={measure} />
              ))}
            </div>
          )
        }
      </Loaded>
    </Panel>
  );
}
