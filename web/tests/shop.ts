// Three days of orders, made by rule so that a test can work out every figure without the server.
import type { components } from "auditapi";

export type NewEvent = components["schemas"]["NewEvent"];

export const range = "from=2026-03-02&to=2026-03-05";
export const orders = 120;

/** Every fifth order fails to be charged, and every tenth for good. Every eighth that is charged is never packed. */
function order(n: number): NewEvent[] {
  const start = Date.parse("2026-03-02T00:10:00Z") + n * 30 * 60_000;
  const step = (sequence: number, activity_type: string, more: Partial<NewEvent> = {}): NewEvent => ({
    timestamp: new Date(start + sequence ** 2 * 60_000).toISOString(),
    activity_type,
    activity_sequence: sequence,
    outcome: "success",
    parent_flow: { type: "ORDER", correlation_id: `order-${n}` },
    entity: { type: "Order", id: `O-${n}` },
    actor: { id: `user-${n % 7}`, name: `Name ${n % 7}`, context: { session_id: `session-${n}` } },
    metadata: { partner_id: `p-${n % 4}` },
    ...more,
  });
  const shipment = { type: "SHIPMENT", correlation_id: `shipment-${n}` };

  const events = [step(0, "PLACED")];
  if (n % 5 === 0) events.push(step(1, "CHARGED", { outcome: "failure", error_code: n % 3 ? "DECLINED" : "TIMEOUT" }));
  if (n % 10 === 0) return events;
  events.push(step(2, "CHARGED"));
  if (n % 8 === 0) return [...events, step(3, "PACKED", { outcome: "pending" })];
  return [
    ...events,
    step(3, "PACKED", { target_flow: shipment }),
    step(5, "DELIVERED", { parent_flow: shipment, entity: { type: "Parcel", id: `P-${n}` } }),
  ];
}

export const shop = Array.from({ length: orders }, (_, n) => order(n)).flat();
export const failures = shop.filter((event) => event.outcome === "failure");
