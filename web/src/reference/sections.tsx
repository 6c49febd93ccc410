import { Entries, Prose, Type } from "./parts";
import { type Route, resolve, type Schema, type Spec } from "./spec";

const places = { path: "In the path", query: "In the query string", header: "Headers" };

export function RouteName({ route }: { route: Route }) {
  return (
    <>
      <span class={`method ${route.method}`}>{route.method}</span>{" "}
      <span>{route.path.split(/(?=[/:])/).flatMap((part) => [<wbr key={part} />, part])}</span>
    </>
  );
}

export function OperationSection({ spec, route }: { spec: Spec; route: Route }) {
  const parameters = (route.parameters ?? []).map((parameter) => resolve(spec, parameter));
  const bodies = Object.entries((route.requestBody && resolve(spec, route.requestBody).content) ?? {});
  const responses = Object.entries(route.responses).map(([status, response]) => {
    const { description, content = {} } = resolve(spec, response);
    return { name: status, description, schema: Object.values(content)[0]?.schema };
  });

  return (
    <section id={route.operationId} class="panel">
      <h3>
        <RouteName route={route} />
      </h3>
      <p>
        <strong>{route.summary}.</strong> {route.security?.length === 0 && "Needs no key."}
      </p>
      <Prose text={route.description} />
      <pre>{route["x-codeSamples"][0]?.source}</pre>
      {Object.entries(places).map(([place, title]) => (
        <Entries key={place} title={title} entries={parameters.filter((parameter) => parameter.in === place)} />
      ))}
      <Entries
        title="Body"
        entries={bodies.map(([name, { schema }]) => ({ name, schema, description: schema.description }))}
      />
      <Entries title="Responses" entries={responses} />
    </section>
  );
}

export function SchemaSection({ name, schema }: { name: string; schema: Schema }) {
  const properties = Object.entries(schema.properties ?? {}).map(([name, property]) => ({
    name,
    schema: property,
    description: property.description,
    required: schema.required?.includes(name),
  }));
  return (
    <section id={name} class="panel">
      <h3>{name}</h3>
      <p class="muted">{!schema.properties && <Type schema={schema} />}</p>
      <Prose text={schema.description} />
      <Entries entries={properties} />
    </section>
  );
}
