// For tsc: what someone writes who generates a client of their own, with openapi-typescript and openapi-fetch.
import createClient from "openapi-fetch";
import type { paths } from "../typescript/dist/schema.js";

const api = createClient<paths>();

await api.POST("/v1/tokens", { body: { pin: { "metadata.partner_id": ["p-1"] } } });
await api.GET("/v1/events", { params: { query: { metadata: { partner_id: "p-1" }, outcome: ["failure"] } } });
await api.GET("/v1/stats/events", { params: { query: { metadata: { partner_id: "p-1" } } } });
await api.POST("/v1/events", { body: { timestamp: "2026-03-04T09:30:00Z", activity_type: "LOGIN" } });
// @ts-expect-error
await api.GET("/v1/events", { params: { query: { outcome: ["failed"] } } });
