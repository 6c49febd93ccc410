import type { ComponentChildren } from "preact";
import type { Schema } from "./spec";

/** A description: paragraphs, with `code` between backticks. */
export function Prose({ text }: { text?: string }) {
  const spans = (paragraph: string) =>
    paragraph.split("`").map((span, index) => (index % 2 ? <code key={span}>{span}</code> : span));
  return text?.split(/\n\s*\n/).map((paragraph) => <p key={paragraph}>{spans(paragraph)}</p>);
}

/** A schema in a few words, with a link to each named schema in it. */
export function Type({ schema }: { schema: Schema }): ComponentChildren {
  const name = schema.$ref?.split("/").at(-1);
  const { oneOf, items, additionalProperties: values } = schema;
  if (name) return <a href={`#${name}`}>{name}</a>;
  if (oneOf) return oneOf.flatMap((choice, index) => [index ? " or " : "", Type({ schema: choice })]);
  if (items) return ["array of ", Type({ schema: items }), limits(schema)];
  if (typeof values === "object") return ["map to ", Type({ schema: values })];
  return [schema.enum?.join(" | ") ?? schema.format ?? schema.type ?? "any JSON", limits(schema)];
}

function limits({ nullable, minimum, maximum, maxItems, default: usual }: Schema): string {
  const facts = { "at least": minimum, "at most": maximum ?? maxItems, default: usual };
  const stated = Object.entries(facts).filter(([, value]) => value !== undefined);
  return (nullable ? " or null" : "") + stated.map(([name, value]) => `, ${name} ${value}`).join("");
}

export interface Entry {
  name: string;
  required?: boolean;
  schema?: Schema;
  description?: string;
}

/** A list of parameters, properties, bodies or responses. */
export function Entries({ title, entries }: { title?: string; entries: Entry[] }) {
  if (entries.length === 0) return null;
  return (
    <>
      {title && <h4>{title}</h4>}
      <dl>
        {entries.map(({ name, required, schema, description }) => (
          <div key={name}>
            <dt>
              <code>{name}</code> {required && <small class="caution">required</small>}
            </dt>
            <dd>
              <span class="muted">{schema && <Type schema={schema} />}</span>
              <Prose text={description} />
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}
